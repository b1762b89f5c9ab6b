/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Vetting applies to a write that the layers allow, to a name that VET_LAYER watches. The call is
 * held as for an ask, until the launcher has saved the old file and cordond has put a pass in the
 * mark. That takes so little time that the thread usually waits in the hook, and is not parked.
 */
#pragma once

#include "verdict/subject.h"

/* Replaces the subject's objection by that of vetting. Returns whether there is one. */
int vet_check(const struct session_entry *session, struct subject *subject, __u32 pass);
/* PASS_AGAIN if the session's launcher may be replacing the file by a copy, or has done so. */
int vet_attribute_pass(const struct session_entry *session, __u64 dentry);
/* Puts the objection on the new name. A move that cannot be vetted counts as gaining access. */
int vet_judge_move(const struct session_entry *session, struct subject *from, struct subject *to,
		   __u32 is_exchange);
/* Uses up the passes for the hold's change. Returns false unless all of them are there. */
int vet_take_passes(struct hold *hold);
/* Whether a new directory of this name would pose as a TMPDIR. */
int vet_forbids_directory(const struct session_entry *session, __u64 dentry);

static __always_inline __u64 vet_layer(const struct session_entry *session)
{
	const struct envelope *envelope = session ? envelope_of(session) : NULL;

	return envelope && envelope->vetter ? layer_at(envelope, VET_LAYER) : 0;
}

static __always_inline void vet_check_move(const struct session_entry *session,
					   struct subject *from, struct subject *to,
					   __u32 is_exchange)
{
	__u64 layer = vet_layer(session);

	to->objection.weight = WEIGHT_NONE;
	if (!layer || to->kind >= SUBJECT_OWN)
		return;
	subject_locate(from, layer);
	subject_locate(to, layer);
	vet_judge_move(session, from, to, is_exchange);
}

/* Acts on the layers' objection, and then on that of vetting. Returns the hook's result. */
static __always_inline int vet_and_settle(const struct session_entry *session,
					  struct subject *subject, __u32 pass, enum site site)
{
	int r = subject_settle(session, subject, site);

	if (r == 0 && pass != PASS_NONE && vet_check(session, subject, pass))
		r = subject_settle(session, subject, site);
	return hook_result(r);
}
