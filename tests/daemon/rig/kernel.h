/*
 * Maps, a ring buffer and cgroups in memory. They take the place of libbpf and daemon/cgroup when a
 * test is linked, and enforce nothing: vmtest/ tests enforcement.
 */
#pragma once

#include "daemon/cgroup/cgroup.h"
#include "daemon/kernel/maps.h"

struct fake_cgroup {
	char *name;
	uint64_t id;
	bool is_populated;
	bool resists_kill;
	VEC(pid_t) frozen;
};

/* Makes a new set of empty maps. */
void fake_maps_reset(struct maps *ret);
size_t fake_map_count(int map);
void fake_ring_send(const struct maps *maps, const void *event, size_t size);
void fake_cgroups_reset(void);
/* Finds a cgroup, or returns NULL. */
struct fake_cgroup *fake_cgroup(const char *name);
