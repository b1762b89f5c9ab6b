/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The shared matcher, bound to tables in maps. */
#pragma once

#include "core/maps.h"

typedef struct {
	void *pages; /* NULL for an empty slot */
	__u32 slot;
} table_t;

#define table_in_slot(number) \
	((table_t){ bpf_map_lookup_elem(&tables, &(__u32){ number }), number })

static __always_inline const struct table_page *table_page(table_t table, __u32 index)
{
	return bpf_map_lookup_elem(table.pages, &index);
}

static __always_inline const struct table_page *state_page(table_t table, __u32 state)
{
	__u32 key = state / TABLE_PAGE_CELLS;
	const struct table_page *page = bpf_map_lookup_elem(table.pages, &key);
	const struct own_page *own;

	if (__builtin_expect(page != NULL, true))
		return page;
	key = table.slot;
	own = bpf_map_lookup_elem(&own_pages, &key);
	return own && own->index == state / TABLE_PAGE_CELLS ? &own->page : NULL;
}

#include "shared/match.h"

/* These wrap shared/match.h as global functions that take a table's slot. An empty slot denies. */
__u32 matcher_start(__u32 slot, __u32 folds);
__u32 matcher_feed(__u32 slot, __u32 cursor, const struct chunk *chunk);
__u32 matcher_feed_word(__u32 slot, __u32 state, __u64 word);
int matcher_ends_alias(const struct chunk *chunk);
/* Feeds up to one chunk from a kernel address. A NUL reads as '@', as in the output of ss. */
__u32 matcher_feed_text(__u32 slot, __u32 cursor, __u64 bytes, __u64 length);
__u32 matcher_decide(__u32 slot, __u32 cursor, __u32 class);
__u32 matcher_decide_port(__u32 slot, __u32 cursor, __u32 class, __u32 port, __u32 udp);
int matcher_add(struct place *place, __u32 cursor);
int matcher_has_forks(__u32 slot);
int matcher_fork(__u32 slot, struct place *place);
int matcher_judge(__u32 slot, __u32 cursor, __u32 kind, struct judgement *judgement);
int matcher_compare(__u32 slot, __u32 from, __u32 to, struct move *move);

/* The state of the mount table at the root of a filesystem. */
static __always_inline __u32 matcher_feed_device(__u32 device)
{
	return matcher_feed_word(MOUNT_TABLE_SLOT, matcher_start(MOUNT_TABLE_SLOT, false),
				 device_word(device)) &
	       ~CURSOR_SKIPS;
}
