/* Runs cordon-worker, with a deadline and a few at a time for each user. */
#pragma once

#include "daemon/daemon.h"

/* error is 0 with the worker's output, or a negative errno with diag. The job is gone by then. */
typedef void job_done_fn(void *context, int error, struct buf *output, struct diag *diag);

int job_prepare(struct daemon *daemon, struct diag *diag);
/* A user has a queue for each, so that neither a session nor a clean-up keeps a launch waiting, and
 * nothing an administrator's change. */
enum job_lane {
	LANE_USER,
	LANE_SESSION,
	LANE_CLEAN_UP,
	LANE_MANAGED,
	LANE_RECOVERY,
	LANES,
};

#define JOB_QUEUE(uid, lane) (LANES * (uint64_t)(uid) + (lane))

/* Takes the input over. done may be NULL, and is never called before this returns. */
struct job *job_start(struct daemon *daemon, uint64_t queue, const char *const *arguments,
		      char *input, job_done_fn *done, void *context);
struct job *job_start_bytes(struct daemon *daemon, uint64_t queue, const char *const *arguments,
			    struct buf input, job_done_fn *done, void *context);
/* The worker counts as the launcher with this token, and so can read what has its marks. */
void job_lend_token(struct job *job, __u64 token);
/* Waits for the result, and so is only for the time before the daemon serves. */
int job_run(struct daemon *daemon, const char *command, struct buf *input, struct buf *output,
	    struct diag *diag);
/* Whether another job would have to wait. */
bool job_queue_is_busy(const struct daemon *daemon, uint64_t queue);
/* Ends a job without calling its function. */
void job_cancel(struct job *job);
