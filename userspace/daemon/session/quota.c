#include "daemon/session/quota.h"

#include "daemon/session/envelope.h"

int quota_check_bytes(const struct sessions *sessions, uid_t uid, size_t more, struct diag *diag)
{
	more += table_store_bytes(sessions->tables, uid);
	sessions_foreach(session, sessions)
		if (session->uid == uid)
			more += session->weight + session->grants.bytes + session->refused.bytes;
	if (more <= (size_t)MEMORY_PER_USER_MIB << 20)
		return 0;
	diag_set(diag, -EDQUOT, "your sessions' policies would take more than %d MiB",
		 MEMORY_PER_USER_MIB);
	return diag_fix(diag, -EDQUOT, QUOTA_FIX);
}

static int quota_check_nested(const struct session *outermost, struct diag *diag)
{
	size_t count = 0, bytes = 0;

	sessions_foreach(inner, outermost->sessions) {
		if (inner != outermost && session_encloses(outermost, inner)) {
			count++;
			bytes += inner->weight + envelope_own_bytes(inner);
		}
	}
	if (count <= NESTED_SESSIONS && bytes <= (size_t)NESTED_MEMORY_MIB << 20)
		return 0;
	diag_set(diag, -EDQUOT,
		 "at most %d sessions, with %d MiB of policies, may be nested in one",
		 NESTED_SESSIONS, NESTED_MEMORY_MIB);
	return diag_fix(diag, -EDQUOT, "let some of them end first");
}

int quota_check_session(const struct session *session, struct diag *diag)
{
	const struct sessions *sessions = session->sessions;
	size_t count = 0;
	int r;

	sessions_foreach(other, sessions)
		count += other->uid == session->uid;
	if (count > SESSIONS_PER_USER) {
		diag_set(diag, -EDQUOT, "you have %d sessions, the most that one user may have",
			 SESSIONS_PER_USER);
		return diag_fix(diag, -EDQUOT, QUOTA_FIX);
	}
	if (sessions->all.count >= OUTSIDE_SLOT) {
		diag_set(diag, -EDQUOT, "this machine has %d sessions, the most that it can have",
			 OUTSIDE_SLOT - 1);
		return diag_fix(diag, -EDQUOT, QUOTA_FIX);
	}
	r = quota_check_bytes(sessions, session->uid, 0, diag);
	return r < 0 || !session->parent ? r : quota_check_nested(session_outermost(session), diag);
}
