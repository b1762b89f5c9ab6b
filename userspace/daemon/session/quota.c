#include "daemon/session/quota.h"

#include "daemon/tables/store.h"

int quota_check_bytes(const struct daemon *daemon, uid_t uid, size_t more, struct diag *diag)
{
	more += table_store_bytes(daemon, uid);
	vec_foreach(hosted, &daemon->sessions)
		if ((*hosted)->kernel.uid == uid)
			more += (*hosted)->weight + (*hosted)->grants.given.bytes +
				(*hosted)->grants.refused.bytes;
	if (more <= (size_t)MEMORY_PER_USER_MIB << 20)
		return 0;
	diag_set(diag, -EDQUOT, "your sessions' policies would take more than %d MiB",
		 MEMORY_PER_USER_MIB);
	return diag_fix(diag, -EDQUOT, QUOTA_FIX);
}

static int quota_check_nested(const struct hosted *hosted, struct diag *diag)
{
	const struct hosted *outermost = hosted_outermost(hosted);
	size_t sessions = 0, bytes = 0;

	vec_foreach(entry, &hosted->daemon->sessions) {
		const struct hosted *other = *entry;

		if (other != outermost && hosted_encloses(outermost, other)) {
			sessions++;
			bytes += other->weight + layering_own_bytes(other);
		}
	}
	if (sessions <= NESTED_SESSIONS && bytes <= (size_t)NESTED_MEMORY_MIB << 20)
		return 0;
	diag_set(diag, -EDQUOT,
		 "at most %d sessions, with %d MiB of policies, may be nested in one",
		 NESTED_SESSIONS, NESTED_MEMORY_MIB);
	return diag_fix(diag, -EDQUOT, "let some of them end first");
}

int quota_check_session(const struct hosted *hosted, struct diag *diag)
{
	const struct daemon *daemon = hosted->daemon;
	size_t sessions = 0;

	vec_foreach(other, &daemon->sessions)
		sessions += (*other)->kernel.uid == hosted->kernel.uid;
	if (sessions > SESSIONS_PER_USER)
		diag_set(diag, -EDQUOT, "you have %d sessions, the most that one user may have",
			 SESSIONS_PER_USER);
	else if (daemon->sessions.count >= OUTSIDE_SLOT)
		diag_set(diag, -EDQUOT, "this machine has %d sessions, the most that it can have",
			 OUTSIDE_SLOT - 1);
	else
		return quota_check_bytes(daemon, hosted->kernel.uid, 0, diag) ?:
			       hosted->parent ? quota_check_nested(hosted, diag) :
						0;
	return diag_fix(diag, -EDQUOT, QUOTA_FIX);
}
