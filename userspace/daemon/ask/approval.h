/* What the layers say about the target of an ask, and which grants an approval of it makes. */
#pragma once

#include "daemon/audit/target.h"
#include "daemon/session/session.h"

/* Whether a rule can name exactly this target. Otherwise it can be approved only once. */
bool target_is_nameable(const struct target *target);
/* Judges by the tables that are in force. What it cannot tell stays an ask. */
enum verdict approval_judge(const struct session *session, const struct target *target);
/* Fills in the scopes and the grants of a request for the target. */
void approval_offer(const struct session *session, const struct target *target,
		    struct request *request);
/*
 * Adds the grants for an answer, the target's own first. That one has no pattern if the target is
 * not nameable.
 */
void approval_add_rules(const struct session *session, const struct target *target,
			const struct answer *answer, struct policy *ret);
