/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Fills the cache entry of a directory faster than a walk does, if its path is simple. */
#include "path/shortcut.h"

/* route->names has no room for the top byte of a kernel address. On arm64 this fits any tag. */
#define KERNEL_ADDRESS_TOP (0xffULL << 56)
#define ROUTE_MOUNT_CHUNKS 6

static __always_inline __u32 route_feed(__u32 slot, __u32 state, __u64 name)
{
	if ((__u8)name <= NAME_HEAD_BYTES)
		state = name_feed_head(slot, state, name);
	else
		state = name_feed_bytes(slot, matcher_feed_word(slot, state, '/'),
					name >> 8 | KERNEL_ADDRESS_TOP, (__u8)name);
	return state & ~CURSOR_SKIPS;
}

/* Starts the cursor at a mount point, if there is one. A second, a long one or a fork fails. */
__noinline __u32 route_join(__u32 slot, __u32 cursor, __u32 mount_state)
{
	table_t table = table_in_slot(MOUNT_TABLE_SLOT), rules;
	const struct mount_record *record;
	const union table_record *head;
	__u32 index;

	record = table.pages ? mount_record_at(table, mount_state, &index) : NULL;
	if (!record)
		return STATE_LOST;
	if (!record->chunk_count)
		return cursor;
	rules = table_in_slot(slot);
	head = rules.pages ? table_record(rules, 0) : NULL;
	if (cursor || !head || head->header.has_forks)
		return STATE_LOST;
	cursor = head->header.start;
	for_rolled(__u32 i = 1; i <= ROUTE_MOUNT_CHUNKS; i++) {
		const union table_record *name = table_record(table, index + i);

		if (!name)
			break;
		cursor = matcher_feed(slot, cursor, &name->chunk);
		if (name->chunk.last)
			return i == record->chunk_count ? cursor : STATE_LOST;
	}
	return STATE_LOST;
}

/* Packs the mount table's state above the policy's cursor, which is 0 until a mount is met. */
#define STATES(mount_state, cursor) ((__u64)(mount_state) << 32 | (cursor))

/* Caching the root saves a look at the mount table. A root never moves, so it needs no d_seq. */
static __always_inline __u64 route_start(const struct route *route, __u64 table)
{
	struct cache_entry *entry = cache_entry_of(route->root, table);
	__u32 version, device, mount_state, cursor;
	const __u32 *flags;

	if (!entry)
		return STATE_LOST;
	version = cache_read_begin(entry);
	if (cache_entry_is(entry, route->root, table, route->root_stamp)) {
		__u64 states = STATES(entry->mount_state,
				      entry->cursors[1] ? STATE_LOST : entry->cursors[0]);

		if (cache_read_end(entry, version))
			return states;
	}

	device = route->device;
	flags = bpf_map_lookup_elem(&filesystems, &device);
	if (!flags || *flags)
		return STATE_LOST;
	mount_state = matcher_feed_device(device);
	cursor = route_join(TABLE_SLOT(table), 0, mount_state);
	if (cursor < STATE_LIMIT && cache_lock(entry, route->root, table, route->root_stamp)) {
		entry->mount_state = mount_state;
		entry->cursors[0] = cursor;
		entry->cursors[1] = 0;
		cache_unlock(entry);
	}
	return STATES(mount_state, cursor);
}

static __always_inline __u32 record_allows(table_t table, __u32 index)
{
	const union table_record *record = table_record(table, index);
	const __u32 *decisions;

	if (!record)
		return 0;
	decisions = record->policy.decisions;
	return accesses_allowed(record_read(&record->policy, FILE_PRIVATE), decisions[CLASS_WRITE],
				decisions[CLASS_EXEC]);
}

/* Finds the accesses of the usual names: those whose first byte no rule here singles out. */
__noinline int shortcut_find_usual(struct cache_entry *entry, __u32 slot)
{
	table_t table = table_in_slot(slot);
	const struct table_page *page;
	__u32 state;

	if (!entry || !table.pages)
		return 0;
	entry->inside = state_step(table, entry->cursors[0], '/');
	state = state_step(table, entry->inside, 0);
	page = state_page(table, state);
	if (!page || !(page_record_cell(page, state) & STATE_SKIPS))
		return 0;
	entry->usual = record_allows(table, page_record_cell(page, state) & ~STATE_SKIPS);
	state = page_step(page, state, '/');
	entry->usual |= record_allows(table, state_record_index(table, state)) << 8;
	return 0;
}

__noinline int shortcut_fill_layer(const struct route *route, __u64 table)
{
	struct cache_entry *entry = route ? cache_entry_of(route->directory, table) : NULL;
	__u32 slot = TABLE_SLOT(table), mount_state, cursor;
	__u64 states;

	if (!entry || cache_entry_is(entry, route->directory, table, route->stamp))
		return false;
	states = route_start(route, table);
	mount_state = states >> 32;
	cursor = states;
	for (__u64 turn = 1; turn <= ROUTE_NAMES; turn++) {
		__u64 i = route->depth - turn;

		barrier_var(i);
		if (i >= ROUTE_NAMES)
			break;
		if (cursor)
			cursor = route_feed(slot, cursor, route->names[i]);
		if (mount_state != STATE_DEAD)
			mount_state = route_feed(MOUNT_TABLE_SLOT, mount_state, route->names[i]);
		if (mount_state != STATE_DEAD)
			cursor = route_join(slot, cursor, mount_state);
	}
	if (!cursor || cursor >= STATE_LIMIT ||
	    !cache_lock(entry, route->directory, table, route->stamp))
		return false;
	entry->mount_state = mount_state;
	entry->cursors[0] = cursor;
	entry->cursors[1] = 0;
	if (mount_state == STATE_DEAD)
		shortcut_find_usual(entry, slot);
	cache_unlock(entry);
	return true;
}

__noinline int shortcut_fill(const struct envelope *envelope, const struct route *route,
			     __u32 wanted)
{
	int filled;
	__u32 left;

	if (!envelope)
		return false;
	filled = shortcut_fill_layer(route, LAYER_TABLE(layer_at(envelope, 0)));
	left = other_layers(envelope, wanted);
	for (int i = 1; i <= VET_LAYER && left; i++, left &= left - 1)
		filled |= shortcut_fill_layer(route,
					      LAYER_TABLE(layer_at(envelope, lowest_bit(left))));
	return filled;
}
