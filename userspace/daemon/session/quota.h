/* How much one user, and the sessions nested in one of theirs, may take of the daemon. */
#pragma once

#include "daemon/session/session.h"

#define SESSIONS_PER_USER 1024
#define MEMORY_PER_USER_MIB 512
/* Below one outermost session, so that no session can use up its user's share. */
#define NESTED_SESSIONS 256
#define NESTED_MEMORY_MIB 128

#define QUOTA_FIX "end some sessions: see 'cordon ps' and 'cordon kill'"

int quota_check_bytes(const struct daemon *daemon, uid_t uid, size_t more, struct diag *diag);
/* Counts the session, which is in the daemon's list already, with the tables that it has so far. */
int quota_check_session(const struct hosted *hosted, struct diag *diag);
