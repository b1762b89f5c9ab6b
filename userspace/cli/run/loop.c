#include "cli/run/loop.h"

#include <poll.h>

#include "base/timestamp.h"

void run_loop_add(struct run_loop *loop, struct run_service *service)
{
	vec_push(&loop->services, service);
}

void run_loop_pass_signal(struct run_loop *loop, const struct signalfd_siginfo *signal)
{
	vec_foreach(service, &loop->services)
		if ((*service)->take_signal && (*service)->take_signal((*service)->context, signal))
			return;
}

static void wait_for_input(struct run_loop *loop, uint64_t due)
{
	_cleanup_free_ struct pollfd *fds = xcalloc(loop->services.count, sizeof(*fds));
	uint64_t now = timestamp_monotonic(), left = due > now ? due - now : 0;
	struct timespec timeout = { (time_t)(left / USEC_PER_SEC),
				    (long)(left % USEC_PER_SEC * 1000) };
	struct run_service **services = loop->services.at;

	for (size_t i = 0; i < loop->services.count; i++)
		fds[i] = (struct pollfd){ services[i]->take_input ? services[i]->fd : -1,
					  .events = services[i]->writes ? POLLOUT : POLLIN };
	ppoll(fds, loop->services.count, due == UINT64_MAX ? NULL : &timeout, NULL);
	for (size_t i = 0; i < loop->services.count; i++)
		if (fds[i].revents && services[i]->take_input)
			services[i]->take_input(services[i]->context);
}

void run_loop_serve(struct run_loop *loop)
{
	for (;;) {
		uint64_t due = UINT64_MAX;
		bool is_busy = false;

		vec_foreach(each, &loop->services) {
			const struct run_service *service = *each;
			uint64_t next = service->advance ? service->advance(service->context) : due;

			due = MIN(due, next);
			is_busy |= service->is_busy;
		}
		if (!is_busy)
			return;
		wait_for_input(loop, due);
	}
}
