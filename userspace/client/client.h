/* Calls to cordond (proto/wire.h). */
#pragma once

#include "base/buf.h"
#include "base/diag.h"
#include "base/json.h"

/*
 * Makes one call on a connection of its own. It takes over arguments, which may be NULL, as may
 * reply. Returns 0, the daemon's error, -ENOTCONN if the daemon is absent or went away, or
 * -ETIMEDOUT if it did not answer.
 */
int client_call(const char *method, json_t *arguments, json_t **reply, struct diag *diag);
/* The same, with the policies that the arguments name (proto/message.h). */
int client_call_with(const char *method, json_t *arguments, const struct buf *attached,
		     json_t **reply, struct diag *diag);

/* A connection on which the daemon goes on sending after its reply. fd is -1 while it is closed. */
struct client_stream {
	int fd;
	struct buf input;
};

/*
 * The same call, on a connection that stays open. Whatever the result, the caller closes the stream
 * and releases reply, which also takes the daemon's failure.
 */
int client_stream_open(struct client_stream *stream, const char *method, json_t *arguments,
		       json_t **reply, struct diag *diag);
/* Takes the next object without waiting. Returns 0, -EAGAIN, or another errno at the end. */
int client_stream_receive(struct client_stream *stream, json_t **ret);
void client_stream_close(struct client_stream *stream);

/* Whether the environment, or an earlier call, shows that this process is in a session. */
bool client_in_session(void);
/* Calls go to the session socket from now on, whatever the environment says. */
void client_assume_session(void);

typedef void client_record_fn(json_t *record, void *context);

/*
 * Passes each record that a "log" call with these arguments selects to a function, until there are
 * no more. It advances "after" in the arguments, so that the next call continues from there.
 */
int client_read_log(json_t *arguments, client_record_fn *function, void *context,
		    struct diag *diag);
