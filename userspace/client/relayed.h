/* The calls of a session's relay. They come from outside, and name the outermost session's id. */
#pragma once

#include "client/client.h"

/* Logs what became of an HTTP request, also of one that was asked about. */
int client_record_relayed(const char *session, const struct relayed *relayed, struct diag *diag);
/*
 * Raises a request, unless an earlier answer decides or nobody can be asked. The stream becomes
 * readable when there is an answer, and to close it sooner cancels the request.
 */
int client_ask_relayed(struct client_stream *stream, const char *session,
		       const struct relayed *relayed, struct diag *diag);
/* Does not wait. Returns 0, -EAGAIN, or another errno, with which the answer is a refusal. */
int client_receive_answer(struct client_stream *stream, struct relayed_answer *ret,
			  struct diag *diag);
