/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Finds a directory's usual names. That takes a look at every byte, but depends only on the first
 * cursor, which most directories share. So the result has a cache entry of its own, with the cursor
 * in place of a dentry's address. A table never changes, so the stamp is a constant.
 */
#include "path/shortcut.h"

#define NIBBLES 16

/* Returns the USUAL_BYTE() of each nibble with which no byte but a '/' has a cell in the state. */
static __always_inline __u32 usual_bytes(table_t table, __u32 state)
{
	const struct table_page *page = table_page(table, state / TABLE_PAGE_CELLS);
	__u64 first = state % TABLE_PAGE_CELLS;
	__u32 usual = 0;

	barrier_var(first);
	if (!page || first >= TABLE_PAGE_CELLS - TABLE_RECORD_SLOT)
		return 0;
	for_rolled(__u32 low = 0; low < NIBBLES; low++) {
		const __u32 *cells = &page->cells[first + low];
		__u32 taken = 0;

		/* The top bit says that a label is its byte. Branches would slow the verifier. */
#pragma unroll
		for (__u32 high = 0; high < TABLE_RECORD_SLOT; high += NIBBLES)
			if (high + low && high + low != '/')
				taken |= (CELL_LABEL(cells[high]) ^ low ^ high) - 1;
		barrier_var(taken);
		usual |= (~taken >> 31) * USUAL_BYTE(low);
	}
	return usual;
}

static __always_inline void usual_find(struct cache_entry *entry, table_t table)
{
	const struct table_page *page;
	__u32 state;

	entry->inside = state_step(table, entry->cursors[0], '/');
	state = state_step(table, entry->inside, 0);
	entry->usual = state_allows(table, state);
	page = state_page(table, state);
	if (!page || !(page_record_cell(page, state) & STATE_SKIPS))
		return;
	entry->usual |= state_allows(table, state_step(table, state, '/')) << 8;
	entry->usual |= usual_bytes(table, entry->inside);
}

/* Only a file can be usual by a later cursor, and only if that is the one and says nothing. */
static __always_inline void usual_restrict(struct cache_entry *entry)
{
	table_t table = table_in_slot(TABLE_SLOT(entry->table));

	entry->usual &= ~DIRECTORY_ACCESSES;
	if (entry->cursors[2] || !table.pages ||
	    !state_is_silent(table, state_step(table, entry->cursors[1], 0)))
		entry->usual = 0;
}

static __always_inline bool usual_recall(struct cache_entry *entry)
{
	const struct cache_entry *known = cache_entry_of(entry->cursors[0], entry->table);
	__u32 version;

	if (!known)
		return false;
	version = cache_read_begin(known);
	entry->inside = known->inside;
	entry->usual = known->usual;
	return cache_entry_is(known, entry->cursors[0], entry->table, hash_seed) &&
	       cache_read_end(known, version);
}

static __always_inline void usual_remember(const struct cache_entry *entry)
{
	struct cache_entry *known = cache_entry_of(entry->cursors[0], entry->table);

	if (!known || !cache_lock(known, entry->cursors[0], entry->table, hash_seed))
		return;
	known->inside = entry->inside;
	known->usual = entry->usual;
	cache_unlock(known);
}

__noinline int shortcut_complete(struct cache_entry *entry, __u32 may_fold)
{
	table_t table;

	if (!entry)
		return 0;
	if (!usual_recall(entry)) {
		entry->inside = STATE_LOST;
		entry->usual = 0;
		table = table_in_slot(TABLE_SLOT(entry->table));
		if (table.pages) {
			usual_find(entry, table);
			usual_remember(entry);
		}
	}
	for_rolled(int i = 1; i < CACHE_CURSORS && entry->cursors[i]; i++) {
		table = table_in_slot(TABLE_SLOT(entry->table));
		entry->cursors[i] =
			table.pages ? state_step(table, entry->cursors[i], '/') : STATE_LOST;
	}
	if (entry->cursors[1])
		usual_restrict(entry);
	/* The directory may be mounted, or be a mount point, and yet have no mount below it. */
	if (entry->mount_state != STATE_DEAD) {
		table = table_in_slot(MOUNT_TABLE_SLOT);
		if (table.pages && state_step(table, entry->mount_state, '/') == STATE_DEAD)
			entry->mount_state = STATE_DEAD;
	}
	if (may_fold || entry->mount_state != STATE_DEAD)
		entry->usual = 0;
	return 0;
}
