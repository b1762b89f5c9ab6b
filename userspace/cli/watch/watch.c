/* cordon watch: stays attached as the approver, and passes requests to a front end. */
#include "cli/watch/watch.h"

#include <poll.h>

#include "base/timestamp.h"
#include "cli/watch/signals.h"
#include "usage/usage.h"

#define RECONNECT_USEC 250000

static bool notify;

static void note(const struct watch *watch, const char *text)
{
	fprintf(watch->front->notes_on_stdout ? stdout : stderr, "cordon: %s\n", text);
}

static int attach(struct watch *watch, struct diag *diag)
{
	int r = client_watch(&watch->stream, NULL, diag);

	if (r == 0)
		note(watch, "watching for requests");
	return r;
}

static void detach(struct watch *watch)
{
	client_stream_close(&watch->stream);
	vec_foreach(request, &watch->pending)
		watch->front->ended(request);
	request_list_clear(&watch->pending);
}

/* It may take the request's contents over. */
static void take_request(struct watch *watch, struct request *request)
{
	bool is_known = request_list_find(&watch->pending, request->id);

	if (!is_known && !request->outcome) {
		/* One that was there before the watch has waited long enough. */
		if (request->raised + USEC_PER_SEC > timestamp_now())
			gathering_add(&watch->gathering, watch->pending.count + 1);
		if (watch->front->raised)
			watch->front->raised(request);
	}
	request_list_update(&watch->pending, request);
	if (is_known && request->outcome)
		watch->front->ended(request);
}

/* Fails only in a way that a restart of the daemon does not explain. */
static int follow_daemon(struct watch *watch, struct diag *diag)
{
	int r = watch->stream.fd < 0 ? attach(watch, diag) : 0;

	if (r < 0)
		return watch_unless_absent(r);
	while (r == 0) {
		_cleanup_(request_clear) struct request request = { 0 };

		r = client_receive_request(&watch->stream, &request);
		if (r == 0)
			take_request(watch, &request);
	}
	if (r != -EAGAIN) {
		detach(watch);
		note(watch, "cordond has gone; waiting for it to return");
	}
	return 0;
}

static void leave(struct watch *watch)
{
	detach(watch);
	if (watch->front->stop)
		watch->front->stop();
	fflush(stdout);
}

static int poll_timeout(const struct watch *watch)
{
	uint64_t now = timestamp_monotonic(), wake = watch->wake;

	if (watch->stream.fd < 0 && (!wake || wake > now + RECONNECT_USEC))
		wake = now + RECONNECT_USEC;
	if (!wake)
		return -1;
	return wake > now ? (int)((wake - now + 999) / 1000) : 0;
}

static int serve(struct watch *watch, int signals, struct diag *diag)
{
	enum {
		SIGNALS,
		DAEMON,
		INPUT,
		OUTPUT,
		COUNT
	};
	bool readable = false;

	for (;;) {
		int r = follow_daemon(watch, diag) ?: watch->front->step(watch, readable, diag);
		struct pollfd fds[COUNT] = {
			[SIGNALS] = { .fd = signals, .events = POLLIN },
			[DAEMON] = { .fd = watch->stream.fd, .events = POLLIN },
			[INPUT] = { .fd = watch->input, .events = POLLIN },
			[OUTPUT] = { .fd = STDOUT_FILENO },
		};

		if (r < 0 || watch->done || fflush(stdout) != 0 || ferror(stdout))
			return r;
		if (poll(fds, COUNT, poll_timeout(watch)) < 0 && errno != EINTR)
			return diag_set_errno(diag, -errno, "cannot wait for requests");
		if (fds[OUTPUT].revents)
			return 0;
		readable = fds[INPUT].revents && !fds[SIGNALS].revents;
		if (!fds[SIGNALS].revents)
			continue;
		/* A stopped watch must be no approver, or calls would wait for an unseen prompt. */
		leave(watch);
		signals_deliver();
		r = watch->front->start(watch, diag);
		if (r < 0)
			return r;
	}
}

static int watch_run(const struct invocation *invocation)
{
	const struct watch_front *front = notify ? &watch_notify : &watch_terminal;
	struct watch watch = { invocation->json ? &watch_json : front, .stream.fd = -1,
			       .input = -1 };
	struct diag *diag = invocation->diag;
	int signals, r;

	if (invocation->json && notify)
		return usage_error("--json and --notify exclude each other");
	if (client_in_session()) {
		diag_set(diag, -EPERM, "a session cannot answer requests");
		return diag_fix(diag, -EPERM,
				"run 'cordon watch' in a terminal outside any session");
	}
	signals = signals_catch(watch.front->rescue);
	if (signals < 0)
		return diag_set_errno(diag, signals, "cannot catch signals");

	r = watch.front->start(&watch, diag) ?: attach(&watch, diag);
	r = r ?: serve(&watch, signals, diag);
	leave(&watch);
	return r;
}

static const struct command_option watch_options[] = {
	{ "notify", .help = "Show desktop notifications with buttons", .flag = &notify },
	{ 0 },
};

const struct command_spec command_watch = {
	.name = "watch",
	.summary = "Show requests as they come, and answer them",
	.about =
		"Shows your sessions' requests and takes your answers. While it runs, a call that meets an\n"
		"ask waits instead of failing. Run it in a terminal that no session uses. The keys are:\n"
		"\n"
		"  o  approve once               a  approve, and save the grant for this workspace\n"
		"  s  approve for the session    n  no\n"
		"  d  approve the directory      e  show the requests of a burst one by one\n"
		"  q  quit\n",
	.options = watch_options,
	.json = "Print one object a line, and read answers on standard input, such as "
		"{\"id\": \"7\", \"answer\": \"approve\", \"scope\": \"once\"}",
	.run = watch_run,
};
