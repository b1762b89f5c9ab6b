/* How much one user, and the sessions nested in one of theirs, may take of the daemon. */
#pragma once

#include "daemon/session/session.h"

#define SESSIONS_PER_USER 1024
#define MEMORY_PER_USER_MIB 512
/* These hold below one outermost session, so that no session can use up its user's share. */
#define NESTED_SESSIONS 256
#define NESTED_MEMORY_MIB 128

/* The rules are in memory, in the state file, and in the input of a compilation that waits. */
static inline size_t policy_weight(const struct policy *policy)
{
	return 3 * policy->block_bytes;
}

int quota_check_bytes(const struct sessions *sessions, uid_t uid, size_t more, struct diag *diag);
/* Counts the session, which is in the list already, with the tables that it has so far. */
int quota_check_session(const struct session *session, struct diag *diag);
