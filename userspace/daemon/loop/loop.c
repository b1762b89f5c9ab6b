#include "daemon/loop/loop.h"

#include "base/alloc.h"
#include "base/diag.h"
#include "base/timestamp.h"

#define TIMER_ACCURACY_USEC 1000

static sd_event *loop;
static sd_event_source *advancer;
static void (*advance_fn)(struct daemon *daemon);

static int on_advance(sd_event_source *source, void *context)
{
	advance_fn(context);
	return 0;
}

int loop_start(void (*advance)(struct daemon *daemon), struct daemon *daemon)
{
	int r = sd_event_new(&loop);

	advance_fn = advance;
	return r < 0 ? r : sd_event_add_defer(loop, &advancer, on_advance, daemon);
}

sd_event *loop_get(void)
{
	return loop;
}

int loop_watch(sd_event_source **ret, int fd, uint32_t events, sd_event_io_handler_t handler,
	       void *context)
{
	int r = sd_event_add_io(loop, ret, fd, events, handler, context);

	if (r < 0)
		close(fd);
	return r < 0 ? r : sd_event_source_set_io_fd_own(*ret, true);
}

void loop_advance_soon(void)
{
	sd_event_source_set_enabled(advancer, SD_EVENT_ONESHOT);
}

void loop_warn(int error, const char *format, ...)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	va_list args;

	va_start(args, format);
	diag.message = xvasprintf(format, args);
	va_end(args);
	if (error)
		diag_set_errno(&diag, error, "%s", diag.message);
	diag_print(&diag, "warning", stderr);
}

static int on_timer(sd_event_source *source, uint64_t due, void *context)
{
	const struct timer *timer = context;

	timer->fire(timer->context);
	return 0;
}

void timer_set(struct timer *timer, uint64_t due, void (*fire)(void *context), void *context)
{
	if (!timer->source && due == NEVER)
		return;
	if (!timer->source && sd_event_add_time(loop, &timer->source, CLOCK_BOOTTIME, due,
						TIMER_ACCURACY_USEC, on_timer, timer) < 0)
		abort();
	timer->fire = fire;
	timer->context = context;
	sd_event_source_set_time(timer->source, due);
	sd_event_source_set_enabled(timer->source, SD_EVENT_ONESHOT);
}

void timer_within(struct timer *timer, uint64_t span, void (*fire)(void *context), void *context)
{
	uint64_t due = NEVER, soon = timestamp_boot() + span;

	if (timer->source && sd_event_source_get_enabled(timer->source, NULL) > 0)
		sd_event_source_get_time(timer->source, &due);
	if (soon < due)
		timer_set(timer, soon, fire, context);
}

void timer_clear(struct timer *timer)
{
	timer->source = sd_event_source_disable_unref(timer->source);
}
