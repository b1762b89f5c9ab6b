/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#include "path/shortcut.h"

#define NAME_MAX_WORDS 32

__noinline __u32 name_feed_bytes(__u32 slot, __u32 state, __u64 bytes, __u64 length)
{
	for (__u64 at = 0; at < NAME_MAX_WORDS * sizeof(__u64); at += sizeof(__u64)) {
		__u64 word = 0, size = length - at;

		if (at >= length || (state & CURSOR_SKIPS))
			break;
		barrier_var(size);
		if (size > sizeof(word))
			size = sizeof(word);
		if (bpf_probe_read_kernel(&word, size, (const void *)(bytes + at)))
			return STATE_LOST;
		state = matcher_feed_word(slot, state, word);
	}
	return state;
}

__noinline __u32 slot_state_allows(__u32 slot, __u32 state)
{
	table_t table = table_in_slot(slot);

	return table.pages ? state_allows(table, state) : 0;
}

__noinline int slot_state_is_silent(__u32 slot, __u32 state)
{
	table_t table = table_in_slot(slot);

	return table.pages && state_is_silent(table, state);
}

/* Returns NULL for a state in a table's own page. */
static __always_inline const __u32 *state_window(table_t table, __u32 state)
{
	const struct table_page *page = table_page(table, state / TABLE_PAGE_CELLS);
	__u64 first = state % TABLE_PAGE_CELLS;

	barrier_var(first);
	if (!page || first >= TABLE_PAGE_CELLS - TABLE_RECORD_SLOT)
		return NULL;
	/* Otherwise the compiler adds before it tests, which leaves the verifier no bound. */
	barrier_var(first);
	__builtin_assume(&page->cells[first] != NULL);
	return &page->cells[first];
}

/* A label is the first byte of its cell, and to load that alone saves a mask. */
static __always_inline bool window_has_cell(const __u32 *window, __u64 byte)
{
	return *(const volatile __u8 *)&window[byte] == byte;
}

/* Steps as page_step() does, but finds a state's window once for all the bytes that stay in it. */
__noinline __u32 query_feed(const struct query *query, __u32 slot, __u32 state)
{
	const __u32 *window, *usual_window;
	__u64 at = 0, length;
	const __u8 *bytes;
	__u32 usual;
	table_t table;

	if (!query)
		return 0;
	bytes = (const __u8 *)query->name.words;
	length = query->name.length;
	table = table_in_slot(slot);
	if (!table.pages || length > sizeof(query->name.words))
		return 0;
	window = state_window(table, state);
	if (!window)
		return 0;
	usual = CELL_VALUE(window[0]);
	usual_window = state_window(table, usual);
	if (!usual_window)
		return 0;
	for (;;) {
		__u64 byte = bytes[at];

		state = CELL_VALUE(window_has_cell(window, byte) ? window[byte] : window[0]);
		if (++at >= length)
			break;
		window = state == usual ? usual_window : state_window(table, state);
		if (!window)
			return 0;
		if (CELL_VALUE(window[0]) != state)
			continue;
		if (CELL_VALUE(window[TABLE_RECORD_SLOT]) & STATE_SKIPS)
			break;
		while (!window_has_cell(window, bytes[at]))
			if (++at >= length)
				goto done;
	}
done:
	return state == usual ? state | CURSOR_USUAL : state;
}

/* The state has read the '/' before the name. */
static __always_inline __u32 name_feed(const struct query *query, __u32 slot, __u32 state)
{
	return query_feed(query, slot, state) & ~CURSOR_USUAL ?:
		       name_feed_bytes(slot, state, query->name.address, query->name.length) &
			       ~CURSOR_SKIPS;
}

/* Whether the file is not itself mounted somewhere, which would give it another name. */
static __always_inline bool name_is_unmounted(__u32 state, const struct query *query)
{
	const struct mount_record *record;
	table_t table;
	__u32 index;

	if (state != STATE_DEAD)
		state = name_feed(query, MOUNT_TABLE_SLOT,
				  matcher_feed_word(MOUNT_TABLE_SLOT, state, '/') & ~CURSOR_SKIPS);
	if (state == STATE_DEAD)
		return true;
	table = table_in_slot(MOUNT_TABLE_SLOT);
	record = table.pages ? mount_record_at(table, state, &index) : NULL;
	return record && !record->chunk_count &&
	       !((record->flags & MOUNT_PINNED) && query->wanted == ACCESS_BIT(ACCESS_MOVE, false));
}

/* This merge allows what judgement_add() allows, because no cursor in the cache folds case. */
static __always_inline __u32 decision_higher(__u32 one, __u32 other)
{
	return one > other ? one : other;
}

__noinline int shortcut_judge_name(const struct query *query, const struct cache_entry *entry,
				   __u32 slot)
{
	__u32 read = 0, write = 0, exec = 0;

	if (!query || !entry || !name_is_unmounted(entry->mount_state, query))
		return false;
	for_rolled(int i = 0; i < CACHE_CURSORS && entry->cursors[i]; i++) {
		__u32 state = name_feed(query, slot, i ? entry->cursors[i] : entry->inside);
		table_t table = table_in_slot(slot);
		const struct policy_record *record =
			table.pages ? cursor_record(table, state, false) : NULL;

		/* A fork here also decides on the directory itself, so leave that to the walk. */
		if (record && query->wanted >> 8)
			record = record->flags & STATE_FORKS ? NULL :
							       cursor_record(table, state, true);
		if (!record)
			return false;
		read = decision_higher(read, record_read(record, query->kind));
		write = decision_higher(write, record->decisions[CLASS_WRITE]);
		exec = decision_higher(exec, record->decisions[CLASS_EXEC]);
	}
	return (accesses_allowed(read, write, exec) & (query->wanted | query->wanted >> 8)) != 0;
}

static __always_inline bool entry_allows(const struct cache_entry *entry, __u64 table,
					 const struct query *query)
{
	return entry_allows_plain(entry, table, query) ||
	       shortcut_judge_name(query, entry, TABLE_SLOT(table));
}

static __always_inline bool layer_allows(const struct query *query, __u64 table)
{
	const struct cache_entry *entry = cache_entry_of(query->directory, table);
	__u32 version;

	if (!entry)
		return false;
	version = cache_read_begin(entry);
	return cache_entry_is(entry, query->directory, table, query->stamp) &&
	       (entry_allows_usual(entry, query->usual) ||
		(query->name.length && entry_allows(entry, table, query))) &&
	       cache_read_end(entry, version);
}

__noinline __u32 shortcut_judge_layers(const struct envelope *envelope, const struct query *query,
				       __u32 layers)
{
	const volatile __u64 *names;
	__u64 row;

	/* A verifier that knew the row would check the loop once for each. */
	row = envelope ? address_of((const void *)envelope_row(envelope)) : ENVELOPE_ROWS;
	if (!envelope || !query || row >= ENVELOPE_ROWS)
		return layers;
	names = envelope->tables[row];
	for (__u64 i = 1; i <= VET_LAYER && layers; i++, layers &= layers - 1)
		if (!layer_allows(query, names[lowest_bit(layers) % 32]))
			break;
	return layers;
}
