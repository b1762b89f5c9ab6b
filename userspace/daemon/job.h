/* Runs cordon-worker, with a deadline and a few at a time for each user. */
#pragma once

#include "daemon/daemon.h"

/* error is 0 with the worker's output, or a negative errno with diag. The job is gone by then. */
typedef void job_done_fn(void *context, int error, struct buf *output, struct diag *diag);

/* Opens one of the programs that are installed with the daemon, to be run with fexecve(). */
int job_open_program(const char *name, struct diag *diag);
int job_prepare(struct daemon *daemon, struct diag *diag);
/* A user has a queue for each, so that neither a session nor a clean-up keeps a launch waiting, and
 * nothing an administrator's change. */
enum job_lane {
	LANE_USER,
	LANE_SESSION,
	LANE_CLEAN_UP,
	LANE_MANAGED,
	LANES,
};

#define JOB_QUEUE(uid, lane) (LANES * (uint64_t)(uid) + (lane))

/* Takes the input over. done may be NULL, and is never called before this returns. */
struct job *job_start(struct daemon *daemon, uint64_t queue, const char *const *arguments,
		      char *input, job_done_fn *done, void *context);
struct job *job_start_bytes(struct daemon *daemon, uint64_t queue, const char *const *arguments,
			    struct buf input, job_done_fn *done, void *context);
/* Waits for the result, and so is only for the time before the daemon serves. */
int job_run(struct daemon *daemon, const char *command, struct buf *input, struct buf *output,
	    struct diag *diag);
/* Whether another job would have to wait. */
bool job_queue_is_busy(const struct daemon *daemon, uint64_t queue);
/* Ends a job without calling its function. */
void job_cancel(struct job *job);
