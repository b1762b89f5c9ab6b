/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The matcher. The kernel programs, `cordon why` and the unit tests all compile this file.
 *
 * The includer defines table_t, table_page(table, index) for records, and state_page(table, state).
 * Both return NULL past the end.
 * Every index is masked or checked here, so a corrupt table can misjudge but cannot misread.
 */
#pragma once

#include "shared/layers.h"

/* This state lies in no page. It leads only to itself and has no record, so it denies. */
#define STATE_LOST 0x7fffffffU
/* A cursor is a state and this flag, which makes it read its input in lower case. */
#define CURSOR_FOLDS 0x80000000U
/* state_feed_word() sets this flag if the rest of the name cannot change the state. */
#define CURSOR_SKIPS 0x40000000U

#define PLACE_CURSORS 8
#define PATH_MAX_DEPTH 256

/* Where a path has led: a cursor for each fork and each distinct name of the file, then 0. */
struct place {
	__u32 cursors[PLACE_CURSORS];
};

/* What the policy says about a place. */
struct judgement {
	__u32 decisions[PATH_CLASSES];
	__u32 flags;
};

MATCH_INLINE const union table_record *table_record(table_t table, __u32 index)
{
	const struct table_page *page = table_page(table, index / TABLE_PAGE_RECORDS);

	if (!page)
		return NULL;
	/* Otherwise the compiler may add to the pointer first, which the verifier refuses. */
	asm volatile("" : "+r"(page));
	return &page->records[index % TABLE_PAGE_RECORDS];
}

MATCH_INLINE __u32 table_start(table_t table)
{
	const union table_record *record = table_record(table, 0);

	return record ? record->header.start : STATE_LOST;
}

/* The cell belongs to this state only if its label is the byte. Otherwise it is another's. */
MATCH_INLINE __u32 page_cell(const struct table_page *page, __u32 state, __u8 byte)
{
	return page->cells[(state + byte) % TABLE_PAGE_CELLS];
}

MATCH_INLINE __u32 page_step(const struct table_page *page, __u32 state, __u8 byte)
{
	__u32 cell = page_cell(page, state, byte);

	return CELL_VALUE(CELL_LABEL(cell) == byte ? cell : page_cell(page, state, 0));
}

MATCH_INLINE __u32 page_record_cell(const struct table_page *page, __u32 state)
{
	return CELL_VALUE(page->cells[(state + TABLE_RECORD_SLOT) % TABLE_PAGE_CELLS]);
}

MATCH_INLINE __u32 state_step(table_t table, __u32 state, __u8 byte)
{
	const struct table_page *page = state_page(table, state);

	return page ? page_step(page, state, byte) : STATE_LOST;
}

MATCH_INLINE __u32 state_record_index(table_t table, __u32 state)
{
	const struct table_page *page = state_page(table, state);

	return page ? page_record_cell(page, state) & ~STATE_SKIPS : STATE_LOST;
}

/* Feeds a word's bytes, lowest first, up to a later zero. Only the first may be a '/'. */
MATCH_INLINE __u32 state_feed_word(table_t table, __u32 state, __u64 word)
{
	for (;;) {
		const struct table_page *page = state_page(table, state);
		__u32 cell, before;

		if (!page)
			return STATE_LOST;
		do {
			before = state;
			cell = page_cell(page, state, (__u8)word);
			if (CELL_LABEL(cell) != (__u8)word) {
				cell = page_cell(page, state, 0);
				if (CELL_VALUE(cell) == state &&
				    (page_record_cell(page, state) & STATE_SKIPS))
					return state | CURSOR_SKIPS;
			}
			state = CELL_VALUE(cell);
			word >>= 8;
			if (!word)
				return state;
		} while ((state ^ before) < TABLE_PAGE_CELLS);
	}
}

MATCH_INLINE __u8 byte_fold(__u8 byte)
{
	/* A branch here would double the verifier's work for every byte. */
	__u32 upper = (('A' - 1U - byte) & (byte - ('Z' + 1U))) >> 31;

	return byte | upper << 5;
}

MATCH_INLINE __u32 cursor_feed(table_t table, __u32 cursor, const struct chunk *chunk)
{
	__u32 state = cursor & ~CURSOR_FOLDS;
	__u8 folds = (__s32)cursor >> 31;

	for (__u32 i = 0; i < CHUNK_BYTES && i < chunk->length && state != STATE_DEAD; i++) {
		__u8 byte = chunk->bytes[i];

		state = state_step(table, state, byte | (byte_fold(byte) & folds));
	}
	return state | (cursor & CURSOR_FOLDS);
}

/* The longest 8.3 name, with its slash: "/NAME~123.EXT". */
#define SHORT_NAME_BYTES 13

/*
 * Whether FAT and its kin may take a name for another: they drop final dots and spaces, and give
 * each long name a short one. The chunk ends the name, and has its '/' if it holds all of it.
 */
MATCH_INLINE bool chunk_ends_alias(const struct chunk *chunk)
{
	__u64 last = chunk->length - 1UL;

	if (last >= CHUNK_BYTES)
		return false;
	if (chunk->bytes[last] == '.' || chunk->bytes[last] == ' ')
		return true;
	if (chunk->bytes[0] != '/' || last >= SHORT_NAME_BYTES)
		return false;
	for (__u32 i = 1; i < SHORT_NAME_BYTES - 1 && i < last; i++)
		if (chunk->bytes[i] == '~' && (__u8)(chunk->bytes[i + 1] - '0') <= 9)
			return true;
	return false;
}

/* The cursor for the empty path. Each name that follows brings its own leading '/'. */
MATCH_INLINE __u32 cursor_start(table_t table, bool folds)
{
	__u32 start = table_start(table);

	return folds ? state_step(table, start, KEY_FOLDED) | CURSOR_FOLDS : start;
}

/* A directory is judged as its path and a '/'. */
MATCH_INLINE const struct policy_record *cursor_record(table_t table, __u32 cursor, bool directory)
{
	__u32 state = cursor & ~CURSOR_FOLDS;
	const union table_record *record;

	if (directory)
		state = state_step(table, state, '/');
	record = table_record(table, state_record_index(table, state));
	return record ? &record->policy : NULL;
}

/* Returns false if the place is full. */
MATCH_INLINE bool place_add(struct place *place, __u32 cursor)
{
#pragma GCC unroll 1
	for (__u32 i = 0; i < PLACE_CURSORS; i++) {
		if (!place->cursors[i] || place->cursors[i] == cursor) {
			place->cursors[i] = cursor;
			return true;
		}
	}
	return false;
}

MATCH_INLINE bool table_has_forks(table_t table)
{
	const union table_record *record = table_record(table, 0);

	return record && record->header.has_forks;
}

/* Call this at the start and after each name. It fails on a full place or a corrupt table. */
MATCH_INLINE bool place_fork(struct place *place, table_t table)
{
	/* One loop makes both passes, which spares the kernel's stack. */
#pragma GCC unroll 1
	for (__u32 turn = 0; turn < 2 * PLACE_CURSORS; turn++) {
		__u32 *slot = &place->cursors[turn % PLACE_CURSORS], cursor = *slot;
		const struct policy_record *record =
			cursor ? cursor_record(table, cursor, false) : NULL;

		if (cursor && !record)
			return false;
		if (!record)
			continue;
		if (turn < PLACE_CURSORS) {
			/* This first pass drops spent cursors and merges equal ones. */
			*slot = 0;
			if (record->flags & STATE_SPENT)
				continue;
		} else if (record->flags & STATE_FORKS) {
			cursor = record->fork | (cursor & CURSOR_FOLDS);
		}
		if (!place_add(place, cursor))
			return false;
	}
	return true;
}

MATCH_INLINE __u32 record_read(const struct policy_record *record, __u32 kind)
{
	if (kind == FILE_OWN && (record->flags & STATE_SPARES_OWN))
		return DECISION(RANK_DEFAULT, STATE_OWN_VERDICT(record->flags), 0) |
		       (record->decisions[CLASS_READ] & DECISION_QUIET);
	return kind == FILE_PRIVATE && (record->flags & STATE_HAS_PRIVATE) ?
		       record->private_read :
		       record->decisions[CLASS_READ];
}

/* Merges one cursor into a judgement that started zeroed. Returns false if the table is corrupt. */
MATCH_INLINE bool judgement_add(struct judgement *judgement, table_t table, __u32 cursor,
				__u32 kind)
{
	const struct policy_record *record = cursor_record(table, cursor, kind == FILE_DIRECTORY);

	if (!record)
		return false;
	for (__u32 i = 0; i < PATH_CLASSES; i++) {
		__u32 decision = i == CLASS_READ ? record_read(record, kind) : record->decisions[i];

		/* Folding also merges directories that differ, so its cursor may only refuse. */
		if ((cursor & CURSOR_FOLDS) && (DECISION_VERDICT(decision) == VERDICT_ALLOW ||
						DECISION_RANK(decision) == RANK_DEFAULT))
			continue;
		judgement->decisions[i] = decision_merge(judgement->decisions[i], decision);
	}
	judgement->flags |= record->flags;
	return true;
}

/* A default never allows connecting to the unix socket of a process outside the session. */
MATCH_INLINE __u32 decision_for_unix(__u32 decision)
{
	if (DECISION_RANK(decision) == RANK_DEFAULT && decision_allows(decision))
		return DECISION(RANK_DEFAULT, VERDICT_DENY, 0) | (decision & DECISION_QUIET);
	return decision;
}

MATCH_INLINE __u32 judgement_decide(const struct judgement *judgement, enum access_class class)
{
	__u32 read = judgement->decisions[CLASS_READ];

	if (class == CLASS_WRITE)
		return decision_stricter(judgement->decisions[CLASS_WRITE], read);
	if (class == CLASS_EXEC)
		return decision_stricter(judgement->decisions[CLASS_EXEC], read);
	if (class == CLASS_CONNECT)
		return decision_for_unix(judgement->decisions[CLASS_CONNECT]);
	return read;
}

/* Whether a file gains no access of this class under its new name. */
MATCH_INLINE bool judgement_keeps(const struct judgement *from, const struct judgement *to,
				  enum access_class class)
{
	return DECISION_VERDICT(judgement_decide(to, class)) <=
	       DECISION_VERDICT(judgement_decide(from, class));
}

/* The comparison of a directory's old place with its new one. It starts zeroed. */
struct move {
	__u32 shapes_differ;
	__u32 exec_differs;
	__u32 exec_from; /* bit masks of verdicts */
	__u32 exec_to;
};

MATCH_INLINE void move_add(struct move *move, table_t table, __u32 from_cursor, __u32 to_cursor)
{
	const struct policy_record *from = cursor_record(table, from_cursor, true);
	const struct policy_record *to = cursor_record(table, to_cursor, true);

	if (!from_cursor || !to_cursor || !from || !to) {
		move->shapes_differ = 1;
		return;
	}
	move->shapes_differ |= (from->shape ^ to->shape) | ((from_cursor ^ to_cursor) >> 31);
	move->exec_differs |= from->exec_shape ^ to->exec_shape;
	move->exec_from |= 1U << (from->exec_strictest & 3);
	move->exec_to |= 1U << (to->exec_loosest & 3);
}

/* Whether all files below keep their read, write and connect verdicts, and none gains exec. */
MATCH_INLINE bool move_keeps(const struct move *move)
{
	__u32 strictest_from = move->exec_from & -move->exec_from;

	return !move->shapes_differ && (!move->exec_differs || move->exec_to < strictest_from * 2);
}

MATCH_INLINE bool destination_is_ipv4(const struct destination *destination)
{
	const __u32 *words = (const __u32 *)destination->address;

	return !(words[0] | words[1]) && destination->address[8] == 0 &&
	       destination->address[9] == 0 && destination->address[10] == 0xff &&
	       destination->address[11] == 0xff;
}

/* Writes the text that ends the key of an address, a host name or a port to listen on. */
MATCH_INLINE void port_key(__u16 port, bool udp, struct chunk *key)
{
	key->length = 6;
	key->bytes[0] = ':';
	key->bytes[1] = udp ? 'u' : 't';
	for (__u32 i = 0; i < 4; i++)
		key->bytes[2 + i] = KEY_NIBBLE(port >> (12 - 4 * i));
}

/* Writes the text that starts the key of an address, which takes two chunks. */
MATCH_INLINE void address_key(const struct destination *destination, struct chunk key[2])
{
	bool ipv4 = destination_is_ipv4(destination);

	key[0].length = ipv4 ? 2 : 26;
	key[0].bytes[0] = KEY_ADDRESS;
	key[0].bytes[1] = ipv4 ? '4' : '6';
	key[1].length = 8;
	for (__u32 i = 0; i < 16; i++) {
		__u8 *out = i < 12 ? &key[0].bytes[2 + 2 * i] : &key[1].bytes[2 * (i - 12)];

		out[0] = KEY_NIBBLE(destination->address[i] >> 4);
		out[1] = KEY_NIBBLE(destination->address[i]);
	}
}

/* The decision at a cursor that has read the whole key of something other than a path. */
MATCH_INLINE __u32 cursor_decision(table_t table, __u32 cursor, __u32 class)
{
	const struct policy_record *record = cursor_record(table, cursor, false);

	/* The mask is for the verifier, and keeps the read inside the record. */
	class &= 7;
	return record && class < TABLE_CLASSES ? record->decisions[class] : 0;
}

/* Ranks the host names of one address: an allow rule wins, then another rule, then the default. */
MATCH_INLINE __u32 name_merit(__u32 decision)
{
	return DECISION_RANK(decision) == RANK_DEFAULT ? 1 : decision_allows(decision) ? 3 : 2;
}

/* A rule for the address beats one for the name: the kernel cannot tell which name was meant. */
MATCH_INLINE __u32 decision_with_name(__u32 by_address, __u32 by_name)
{
	if (DECISION_RANK(by_address) == RANK_DEFAULT)
		return DECISION_RANK(by_name) == RANK_DEFAULT && !(by_name & DECISION_QUIET) ?
			       by_address :
			       by_name;
	return by_address;
}

/* The mount table is keyed by device, then by the path inside that filesystem. */
MATCH_INLINE __u64 device_word(__u32 device)
{
	__u64 word = device;

	word = (word | word << 16) & 0x0000ffff0000ffffULL;
	word = (word | word << 8) & 0x00ff00ff00ff00ffULL;
	word = (word | word << 4) & 0x0f0f0f0f0f0f0f0fULL;
	return word + KEY_NIBBLE(0) * 0x0101010101010101ULL;
}

MATCH_INLINE void device_key(__u32 device, struct chunk *key)
{
	key->length = 8;
	for (__u32 i = 0; i < 8; i++)
		key->bytes[i] = device_word(device) >> 8 * i;
}
