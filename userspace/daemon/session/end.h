/* Ending a session, and taking it apart once it is empty. */
#pragma once

#include "daemon/session/session.h"

/* Kills the session's processes and nested sessions. It is freed in a later turn of the loop. */
void session_end(struct session *session, enum end_reason reason);
/* Ends the session when the process behind its launcher's pidfd does. */
int session_end_with_launcher(struct session *session);
/* Takes apart and frees a session that could not be opened. */
void session_abandon(struct session *session, int error, const struct diag *diag);
/* Frees a session that the kernel and the observer know nothing of. */
void session_free(struct session *session);
