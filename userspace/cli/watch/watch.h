/* What cordon watch shares with its front ends, which show requests and take answers. */
#pragma once

#include "cli/prompt/gathering.h"
#include "client/client.h"

struct watch {
	const struct watch_front *front;
	struct client_stream stream;
	struct request_list pending; /* The oldest comes first. */
	struct gathering gathering;

	/* The front end sets these. */
	int input;     /* A descriptor to wait on, or -1. */
	uint64_t wake; /* A monotonic time at which to step anyway, or 0. */
	bool done;
};

struct watch_front {
	/* This is called before the watch attaches: at the start, and after each Ctrl-Z. */
	int (*start)(struct watch *watch, struct diag *diag);
	/* Undoes a start, even a failed one. May be NULL. */
	void (*stop)(void);
	/* Undoes as much of a start as a signal handler can. May be NULL. */
	void (*rescue)(void);
	bool notes_on_stdout; /* Otherwise news of the watch itself goes to standard error. */
	void (*raised)(const struct request *request); /* May be NULL. */
	/* If the request has no outcome, the watch has lost sight of it. */
	void (*ended)(const struct request *request);
	/* This is called after each event. readable says whether the input can be read. */
	int (*step)(struct watch *watch, bool readable, struct diag *diag);
};

extern const struct watch_front watch_json, watch_notify, watch_terminal;

/* Fails with -EBUSY if the descriptor is a terminal that a running session holds. */
int watch_check_terminal(int fd, struct diag *diag);

/* Returns 0 for a call that failed only because the daemon is away. A watch outlasts that. */
static inline int watch_unless_absent(int result)
{
	return result == -ENOTCONN || result == -ETIMEDOUT ? 0 : result;
}
