/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#include "core/layer.h"

__noinline __u64 layer_from(const struct session_entry *session, __u32 first, __u32 reach)
{
	const volatile struct envelope *envelope = session ? envelope_of(session) : NULL;
	__u32 left;

	if (!envelope)
		return first ? 0 : LAYER_PRESENT;
	left = (envelope->layers | 1) & -(1U << first);
	if (reach < SESSION_MAX_DEPTH)
		left &= (1U << reach * LAYER_KINDS) - 1;
	else if (reach < REACH_WATCHERS)
		left &= (1U << FIRST_WATCHING_LAYER) - 1;
	if (!left)
		return 0;
	return layer_at(envelope, left & 1 ? 0 : lowest_bit(left));
}

__noinline int layer_merge(struct refusal *refusal, __u64 layer, __u32 decision)
{
	if (!refusal || !decision_is_stricter(decision, refusal->decision))
		return false;
	refusal->decision = decision;
	refusal->layer = LAYER_NUMBER(layer);
	return true;
}
