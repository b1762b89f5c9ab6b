#include "daemon/session/change.h"

#include "base/timestamp.h"
#include "daemon/session/end.h"
#include "daemon/session/envelope.h"
#include "daemon/session/grants.h"
#include "daemon/session/layers.h"
#include "daemon/session/limits.h"
#include "daemon/session/open.h"
#include "daemon/session/quota.h"
#include "daemon/session/state.h"

/* The state file comes first, so that the next daemon sees what this one did not finish. */
void session_change(struct session *session)
{
	session->tables.revision++;
	session->tables.are_awaited = true;
	state_save(session);
	sessions_foreach(inner, session->sessions)
		if (session_encloses(session, inner) && inner->phase != SESSION_ENDING)
			envelope_want(inner);
}

/* The kernel has dropped these grants by itself. The tables for the next deadline are made here. */
static void on_expiry(void *context)
{
	struct session *session = context;

	if (session->phase != SESSION_RUNNING)
		return;
	if (session_drop_expired_grants(session, timestamp_boot()))
		session_change(session);
	session_schedule_expiry(session);
}

void session_schedule_expiry(struct session *session)
{
	timer_set(&session->expiry, session_next_expiry(session, 0), on_expiry, session);
}

int session_grant(struct session *session, const struct policy *rules, uint64_t span,
		  const struct strv *lost, struct diag *diag)
{
	int r;

	if (session->grants.count + rules->rules.count > GRANTS_PER_SESSION) {
		diag_set(diag, -EDQUOT, "a session can have at most %d grants", GRANTS_PER_SESSION);
		return diag_fix(diag, -EDQUOT, "revoke some, and grant a directory in their place");
	}
	r = quota_check_bytes(session->sessions, session->uid, grant_bytes(rules, lost), diag);
	if (r < 0)
		return r;
	session_add_grants(session, rules, span, lost);
	session_schedule_expiry(session);
	session_change(session);
	return 0;
}

void session_revoke(struct session *session, const struct policy *rules, struct grants *revoked)
{
	session_drop_covered_grants(session, rules, revoked);
	session_change(session);
}

int session_set_mode(struct session *session, enum session_mode mode, struct diag *diag)
{
	if (!session->policies.has_layer[LAYER_MODE])
		return diag_set(diag, -EINVAL, "the session was opened with no mode layer");
	if (session->mode_is_pinned && mode != session->mode)
		return diag_fix(
			diag,
			diag_set(diag, -EPERM,
				 "session %s was launched read-only, and has no more to restore",
				 session->id),
			"launch it anew without the read-only profile, in -p or in extends");
	session->mode = mode;
	session_change(session);
	return 0;
}

int session_watch_more(struct session *session, struct policy *watched, struct diag *diag)
{
	struct policy *own = &session->policies.watched;
	size_t before = policy_weight(own), after = policy_weight(watched);
	int r = quota_check_bytes(session->sessions, session->uid, after - MIN(before, after),
				  diag);

	if (r < 0)
		return r;
	session->weight += after - before;
	policy_clear(own);
	*own = *watched;
	*watched = (struct policy){ 0 };
	session_change(session);
	return 0;
}

static void change_commit(struct session *session)
{
	enum session_mode before = session->tables.current.mode;

	envelope_commit(session);
	if (session->tables.current.mode != before)
		session_record(session, &(struct record){ .event = RECORD_MODE,
							  .mode = session->tables.current.mode });
	if (session_confirm_grants(session))
		state_save(session);
	session_notify(session, SESSION_CHANGED);
}

/* If there is nothing to undo, what has failed is a narrowing or an enclosing session's change. */
static void change_undo(struct session *session, int error, const struct diag *diag)
{
	session_fail(session, error, diag);
	if (session_drop_unconfirmed_grants(session) ||
	    session->mode != session->tables.current.mode) {
		session->mode = session->tables.current.mode;
		session_change(session);
	} else {
		loop_warn(error, "cannot change session %s, and so ends it", session->id);
		session_end(session, END_POLICY_FAILED);
	}
}

static void change_advance(struct session *session)
{
	const struct diag *failure = NULL;
	int r = envelope_check(session, &failure);

	if (failure)
		change_undo(session, r, failure);
	else if (r == 0)
		change_commit(session);
	else if (session->managed.since == NEVER)
		/* A user's grant may be slow to compile, and must not hold up the administrator. */
		envelope_commit_managed(session);
}

/* Returns false if the session has been freed. */
static bool launch_advance(struct session *session)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	const struct diag *failure = NULL;
	int r = envelope_check(session, &failure);

	if (!failure && (r < 0 || !session_managed_is_current(session)))
		return true;
	r = r ?: session_install(session, &diag);
	if (r < 0) {
		session_abandon(session, r, failure ?: &diag);
		return false;
	}
	envelope_commit(session);
	session->phase = SESSION_RUNNING;
	limits_watch(session);
	state_share_later(session);
	session_notify(session, SESSION_STARTED);
	return true;
}

static bool change_is_settled(const struct session *session)
{
	sessions_foreach(inner, session->sessions)
		if (inner->tables.are_pending && inner->phase == SESSION_RUNNING &&
		    session_encloses(session, inner))
			return false;
	return true;
}

void sessions_advance(struct sessions *sessions)
{
	for (size_t i = 0; i < sessions->all.count; i++) {
		struct session *session = sessions->all.at[i];

		if (session->tables.are_pending && session->phase == SESSION_RUNNING)
			change_advance(session);
		else if (session->tables.are_pending && session->phase == SESSION_COMPILING)
			i -= !launch_advance(session);
	}
	sessions_foreach(session, sessions) {
		if (session->tables.are_awaited && session->phase == SESSION_RUNNING &&
		    change_is_settled(session)) {
			session->tables.are_awaited = false;
			session_notify(session, SESSION_SETTLED);
		}
	}
}
