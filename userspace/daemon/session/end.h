/* Ending a session, and taking it apart once it is empty. */
#pragma once

#include "daemon/session/session.h"

/* Kills all that is in it, nested sessions too. It is freed later, and never before this returns.
 */
void session_end(struct session *session, enum end_reason reason);
/* Ends the session when the process behind its launcher's pidfd does. */
int session_end_with_launcher(struct session *session);
/* Takes apart and frees a session that could not be opened. */
void session_abandon(struct session *session, int error, const struct diag *diag);
/* Frees a session that the kernel and the observer know nothing of. */
void session_free(struct session *session);
