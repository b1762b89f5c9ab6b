/* Runs cordon-worker, with a deadline and a few at a time for each user. */
#pragma once

#include "base/buf.h"
#include "base/diag.h"
#include "daemon/loop/loop.h"

/*
 * A user has a queue in each lane. So neither a session nor a clean-up keeps a launch waiting, and
 * nothing delays an administrator's change.
 */
enum job_lane {
	LANE_USER,
	LANE_SESSION,
	LANE_CLEAN_UP,
	LANE_MANAGED,
	LANE_RECOVERY,
	LANE_ACCOUNTS,
	LANE_KEPT,
	LANES,
};

struct job_queue {
	uid_t uid;
	enum job_lane lane;
};

struct job_order {
	struct job_queue queue;
	const char *command;
	/* If this is set, the worker becomes the queue's user, with this group. */
	const gid_t *gid;
	struct buf input;
	/* The job is freed before this gets its output, or else a negative errno and a diag. */
	void (*done)(void *context, int error, struct buf *output, struct diag *diag);
	void *context;
	/*
	 * Unless this is NULL, the child calls it before the exec, which a failure prevents. The
	 * child shares the daemon's memory, so it may only make system calls.
	 */
	int (*prepare)(void *context);
	/* Unless this is NULL, the worker inherits that descriptor, which stays open meanwhile. */
	const int *lent;
};

struct workers {
	int program; /* the open executable */
	VEC(struct job *) jobs;
};

/* Takes the input over. The order's done() is never called before this returns. */
struct job *job_start(struct workers *workers, struct job_order order);
/* Waits for the result, and so is only for the time before the daemon serves. */
int job_run(struct workers *workers, const char *command, struct buf *input, struct buf *output,
	    struct diag *diag);
/* Whether another job would have to wait. */
bool job_queue_is_busy(const struct workers *workers, struct job_queue queue);
/* Ends a job without calling its done(). */
void job_cancel(struct job *job);

/* Takes a text over, as a job's input. */
static inline struct buf job_input(char *text)
{
	return (struct buf){ text, strlen(text), strlen(text) + 1 };
}
