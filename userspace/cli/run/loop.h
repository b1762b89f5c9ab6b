/*
 * The launcher's event loop. Each job that the launcher does while a session runs is a service on
 * it. No service may block for long, because the command's signals pass through the same loop.
 */
#pragma once

#include <sys/signalfd.h>

#include "base/vec.h"

/* Each function may be NULL. */
struct run_service {
	void *context;
	/* Does what is due. Returns the monotonic time at which to call again, or UINT64_MAX. */
	uint64_t (*advance)(void *context);
	/* Returns true to keep the signal from the services that were added later. */
	bool (*take_signal)(void *context, const struct signalfd_siginfo *signal);
	/* The loop calls this when fd can be read. */
	void (*take_input)(void *context);
	int fd;
	bool writes;  /* The loop then calls take_input() when fd can be written instead. */
	bool is_busy; /* The loop runs for as long as some service is busy. */
};

struct run_loop {
	VEC(struct run_service *) services;
};

/* The loop borrows the service. */
void run_loop_add(struct run_loop *loop, struct run_service *service);
void run_loop_serve(struct run_loop *loop);
void run_loop_pass_signal(struct run_loop *loop, const struct signalfd_siginfo *signal);
