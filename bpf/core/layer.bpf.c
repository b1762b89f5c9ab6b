/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#include "core/layer.h"

__noinline __u64 layer_from(const struct session_entry *session, __u32 first, __u32 reach)
{
	const volatile struct envelope *envelope = session ? envelope_of(session) : NULL;
	__u64 number, table;
	__u32 left;

	if (!session || !envelope)
		return first ? 0 : LAYER_PRESENT;
	left = envelope->layers | 1;
	if (reach < SESSION_MAX_DEPTH)
		left &= (1U << reach * LAYER_KINDS) - 1;
	else if (reach < REACH_WATCHERS)
		left &= (1U << FIRST_WATCHING_LAYER) - 1;
	if (left && session->role == ROLE_ANEW)
		left |= 1U << AGENT_LAYER;
	left &= -(1U << first);
	if (!left)
		return 0;
	number = left & 1 ? 0 : lowest_bit(left);
	table = number;
	/* The agent's tables stand in for those of its commands, and the numbers stay. */
	if (session_uses_agent_table(session))
		table = number == LEARNING_LAYER	 ? AGENT_LEARNING_TABLE :
			!number || number == AGENT_LAYER ? number ^ AGENT_LAYER :
							   number;
	return layer_at(envelope, table) ^ (table ^ number) << 16;
}

__noinline int layer_merge(struct refusal *refusal, __u64 layer, __u32 decision)
{
	decision = decision_in_layer(decision, LAYER_NUMBER(layer));
	if (!refusal || !decision_is_stricter(decision, refusal->decision))
		return false;
	refusal->decision = decision;
	refusal->layer = LAYER_NUMBER(layer);
	return true;
}
