/*
 * The table of mounts in the kernel. Putting a new map in its slot waits for RCU, and every client
 * would wait with it. So one map has two halves: the idle one is rewritten, and the header then
 * turns to it. A walk checks the header's serial at its end, and so discards what it has read from
 * a half that was being rewritten.
 */
#pragma once

#include "daemon/kernel/table_maps.h"
#include "host/mounts.h"

/* A zeroed one has no map yet. */
struct mount_map {
	struct table shared; /* the pages of an empty table, and then the halves */
	size_t half_pages;
	bool uses_second;
};

int mount_map_publish(struct mount_map *map, const struct maps *maps, const struct mounts *mounts);
/* Leaves the kernel with no table, so that no file has a name. */
void mount_map_withdraw(struct mount_map *map, const struct maps *maps);
