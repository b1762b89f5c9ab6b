/*
 * A worker that has resolved the managed files for a launch is kept for a minute, so that the
 * user's next launches need not start one. It follows the links anew each time.
 */
#pragma once

#include "daemon/managed/files.h"

/* Gets the worker's result, or NULL if it has failed or gone. A worker of its own then says why. */
typedef void kept_worker_done_fn(struct session *session, struct buf *result);

/* Returns false if the user's worker is busy or cannot be asked. done() comes from the loop. */
bool kept_worker_ask(struct managed_files *files, struct session *session,
		     kept_worker_done_fn *done);
bool kept_worker_is_asked(const struct managed_files *files, const struct session *session);
void kept_worker_forget(const struct managed_files *files, const struct session *session);
