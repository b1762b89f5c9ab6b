/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Tells cordond about a refusal or an ask. Nothing here can change a verdict. */
#pragma once

#include "core/session.h"

/* Each returns whether it sent an event. A refusal that repeats a recent one is only counted. */
int report(const struct session_entry *session, struct refusal *refusal);
struct hold;
int report_ask(const struct session_entry *session, const struct refusal *refusal,
	       const struct hold *hold);
int report_cut(const struct session_entry *session, const struct destination *source,
	       const struct destination *target, __u64 cookie, __u32 interface);

/* Reports what a watcher would refuse. For --learn only defaults count, as rules still apply. */
static __always_inline void report_watched(const struct session_entry *session,
					   struct refusal *refusal)
{
	if (DECISION_VERDICT(refusal->decision) != VERDICT_ALLOW &&
	    (refusal->layer != LEARNING_LAYER ||
	     (DECISION_RANK(refusal->decision) == RANK_DEFAULT &&
	      refusal->reason == REASON_POLICY)))
		report(session, refusal);
}

/* Reports an access that is closed in every policy, and whose target is not a file. */
static __always_inline void report_closed(const struct session_entry *session,
					  enum operation operation, struct refusal *refusal)
{
	refusal->class = CLASS_SYSTEM;
	refusal->operation = operation;
	refusal->reason = REASON_CLOSED;
	report(session, refusal);
}
