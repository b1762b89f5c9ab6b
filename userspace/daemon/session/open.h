/* Opening a session, and letting its first process in. */
#pragma once

#include <sys/socket.h>

#include "daemon/session/session.h"

/*
 * Makes a session for a METHOD_OPEN call of so many bytes, and takes the call's values over. parent
 * may be NULL. The caller goes on with session_open(), or else with session_free().
 */
int session_create(struct sessions *sessions, struct session *parent, const struct ucred *caller,
		   struct call *call, size_t call_bytes, struct session **ret, struct diag *diag);
/* Takes the launcher's pidfd over, and starts compiling. The observer is told the result. */
int session_open(struct session *session, int pidfd, struct diag *diag);
/* Gives a session whose tables are compiled its cgroups, its entry and its state file. */
int session_install(struct session *session, struct diag *diag);

/* Only the first process enters a session. It starts all the others. */
bool session_may_be_entered(const struct session *session, uid_t uid);
int session_enter(struct session *session, pid_t pid, int pidfd, const struct launch *launch,
		  struct diag *diag);
