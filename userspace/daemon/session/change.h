/*
 * Changes to running sessions. Each is saved, compiled, and then put into force in the session and
 * all that are nested in it. The observer then gets SESSION_SETTLED, or a failure, which undoes it.
 */
#pragma once

#include "daemon/session/session.h"

/* Copies the rules. A span of 0 lasts for the session. */
int session_grant(struct session *session, const struct policy *rules, uint64_t span,
		  const struct strv *lost, struct diag *diag);
/* Takes back the grants and approvals that the rules cover, and lists them. */
void session_revoke(struct session *session, const struct policy *rules, struct grants *revoked);
int session_set_mode(struct session *session, enum session_mode mode, struct diag *diag);
/* Takes over a longer list of watched files. */
int session_watch_more(struct session *session, struct policy *watched, struct diag *diag);
/* This is the step that all changes end with. */
void session_change(struct session *session);

/* Has the session's next grant to expire removed on time. */
void session_schedule_expiry(struct session *session);
/* Commits the tables that have been compiled, and so starts new sessions and settles changes. */
void sessions_advance(struct sessions *sessions);
