/*
 * Keeps a session's envelope in step with its policies, its grants, its mode and those of the
 * sessions around it. The old tables stay in force until all the new ones are compiled.
 */
#pragma once

#include "daemon/daemon.h"
#include "rules/layer.h"

struct hosted;
struct stored_table;

/* As in struct envelope. */
struct table_set {
	struct stored_table *rows[ENVELOPE_ROWS][ENVELOPE_TABLES];
	uint64_t deadline;
	uint64_t later_deadline;
	bool read_only;
};

struct layering {
	struct table_set current;
	struct table_set wanted;
	bool pending;
	bool awaited;
	bool read_only;
	bool pinned; /* read-only since the launch */
	uint64_t revision;
	uint64_t changed_at;
};

/* Compiles what a new session needs. hosted_install() or hosted_abandon() follows. */
void layering_start(struct hosted *hosted);
/*
 * Follows a change to the grants or the mode. Once it is in force, in the nested sessions too,
 * server_settle() follows for &hosted->layering. A change that cannot be compiled is undone.
 */
void layering_change(struct hosted *hosted);
void layering_advance(struct daemon *daemon);
/* Puts the wanted managed layers in force ahead of the rest. -EAGAIN until they are compiled. */
int layering_commit_managed(struct hosted *hosted);
/* Takes over the tables that an earlier daemon left, and finishes a change that it did not. */
int layering_adopt(struct hosted *hosted);
void layering_clear(struct hosted *hosted);

/*
 * The layer of this number with no grant, as it was at a boot time or with NOT_YET as it is wanted.
 * It owns nothing. Returns false if there is none.
 */
bool layering_base(const struct hosted *hosted, size_t number, uint64_t time, struct layer *ret);
/* The layers that are wanted now, with all grants, but for the one that learns. */
void layering_list(const struct hosted *hosted, struct layers *ret);
/* The table in force for a layer, or NULL. */
const struct table *layering_table(const struct hosted *hosted, size_t number);
size_t layering_own_bytes(const struct hosted *hosted);
