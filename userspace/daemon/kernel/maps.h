/* The pinned maps, as the daemon writes and reads them. */
#pragma once

#include <bpf/bpf.h>

#include "shared/abi.h"
#include "table/table.h"

struct maps {
	int sessions;
	int tables;
	int own_pages;
	int filesystems;
	int socket_marks;
	int launchers;
	int ipc_makers;
	int signal_owners;
	int hosts;
	int resolvers;
	int dns_clients;
	int answers;
	int events;
	int mark_slots;
	/* Shared with the kernel, by slot. */
	struct tally *tallies;
	struct envelope *envelopes;
	__u64 *table_ids;
	struct mark *marks;
	struct mark_summary *mark_summary;
};

int maps_open(struct maps *maps, struct diag *diag);
/* Replaces the table in a slot at once. A walk that began in the old one can finish there. */
int maps_put_table(const struct maps *maps, __u32 slot, const struct table *table);
/* The same, but returns the kernel's own pages, which maps_unview_table() releases, or NULL. */
struct table_page *maps_put_writable_table(const struct maps *maps, __u32 slot,
					   const struct table *table);
/* A map of the first pages of a table, for tables to share. Returns its descriptor. */
int maps_make_pages(const struct table *table, size_t count);
/* Fills an empty slot with a map of all but the table's last page, and with that page. */
int maps_put_shared_table(const struct maps *maps, __u32 slot, int shared,
			  const struct table *table);
/* Maps the table in a slot for reading. */
int maps_view_table(const struct maps *maps, __u32 slot, struct table *ret);
void maps_unview_table(struct table *table);
void maps_drop_table(const struct maps *maps, __u32 slot);
int maps_put_session(const struct maps *maps, __u64 cgroup, const struct session_entry *session);
/* Removes what the maps hold about a session that has no process left, but for its tables. */
void maps_drop_session(const struct maps *maps, const struct session_entry *session);
