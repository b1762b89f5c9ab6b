/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#include "core/matcher.h"

__noinline __u32 matcher_start(__u32 slot, __u32 folds)
{
	table_t table = table_in_slot(slot);

	return table.pages ? cursor_start(table, folds) : STATE_LOST;
}

__noinline __u32 matcher_feed(__u32 slot, __u32 cursor, const struct chunk *chunk)
{
	table_t table = table_in_slot(slot);

	return table.pages && chunk ? cursor_feed(table, cursor, chunk) : STATE_LOST;
}

__noinline __u32 matcher_feed_word(__u32 slot, __u32 state, __u64 word)
{
	table_t table = table_in_slot(slot);

	return table.pages ? state_feed_word(table, state, word) : STATE_LOST;
}

__noinline int matcher_ends_alias(const struct chunk *chunk)
{
	return !chunk || chunk_ends_alias(chunk);
}

__noinline __u32 matcher_feed_text(__u32 slot, __u32 cursor, __u64 bytes, __u64 length)
{
	struct chunk chunk = { 0 };

	if (length > CHUNK_BYTES)
		length = CHUNK_BYTES;
	if (bpf_probe_read_kernel(chunk.bytes, length, (const void *)bytes))
		return STATE_LOST;
	chunk.length = length;
	for (int i = 0; i < CHUNK_BYTES; i++) {
		__u64 less = (__u64)chunk.bytes[i] - 1;

		barrier_var(less);
		chunk.bytes[i] |= less >> 8 & KEY_ABSTRACT;
	}
	return matcher_feed(slot, cursor, &chunk);
}

__noinline __u32 matcher_decide(__u32 slot, __u32 cursor, __u32 class)
{
	table_t table = table_in_slot(slot);

	return table.pages ? cursor_decision(table, cursor, class) : 0;
}

__noinline __u32 matcher_decide_port(__u32 slot, __u32 cursor, __u32 class, __u32 port, __u32 udp)
{
	struct chunk key = { 0 };

	port_key(port, udp, &key);
	return matcher_decide(slot, matcher_feed(slot, cursor, &key), class);
}

__noinline int matcher_add(struct place *place, __u32 cursor)
{
	return place && place_add(place, cursor);
}

__noinline int matcher_has_forks(__u32 slot)
{
	table_t table = table_in_slot(slot);

	return table.pages && table_has_forks(table);
}

__noinline int matcher_fork(__u32 slot, struct place *place)
{
	table_t table = table_in_slot(slot);

	return table.pages && place && place_fork(place, table);
}

__noinline int matcher_judge(__u32 slot, __u32 cursor, __u32 kind, struct judgement *judgement)
{
	table_t table = table_in_slot(slot);

	return table.pages && judgement && judgement_add(judgement, table, cursor, kind);
}

__noinline int matcher_compare(__u32 slot, __u32 from, __u32 to, struct move *move)
{
	table_t table = table_in_slot(slot);

	if (!table.pages || !move)
		return false;
	move_add(move, table, from, to);
	return true;
}
