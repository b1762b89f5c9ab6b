/*
 * The daemon's one thread and its timers. Nothing that runs on it waits for a client or for a
 * user's file.
 */
#pragma once

#include <systemd/sd-event.h>

#include "base/cleanup.h"

#define NEVER UINT64_MAX
/* A timer for this time fires in the next turn, behind the events that are ready by then. */
#define NEXT_TURN 0

/* The parts of the daemon pass this to their callbacks. They never look inside it. */
struct daemon;

/* A zeroed timer is off. It must not move while it is in use. */
struct timer {
	sd_event_source *source;
	void (*fire)(void *context);
	void *context;
};

/* After each loop_advance_soon(), the loop calls advance. */
int loop_start(void (*advance)(struct daemon *daemon), struct daemon *daemon);
sd_event *loop_get(void);
/* Adds a source that owns the descriptor. If that fails, the descriptor is closed. */
int loop_watch(sd_event_source **ret, int fd, uint32_t events, sd_event_io_handler_t handler,
	       void *context);
/* Says that something has finished for which other work may be waiting, such as a compilation. */
void loop_advance_soon(void);
/* Reports a fault that the daemon lives on with, on standard error. error may be 0. */
void loop_warn(int error, const char *format, ...) _printf_(2, 3);

/* The timer fires once, at this boot time. */
void timer_set(struct timer *timer, uint64_t due, void (*fire)(void *context), void *context);
/* The same for a span from now, unless the timer will fire sooner anyway. */
void timer_within(struct timer *timer, uint64_t span, void (*fire)(void *context), void *context);
void timer_clear(struct timer *timer);
