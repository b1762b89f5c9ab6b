/* Keeps the kernel's picture of the host's mounts up to date. */
#pragma once

#include "base/buf.h"
#include "daemon/loop/loop.h"
#include "daemon/mounts/map.h"

struct mount_watch {
	const struct maps *maps;

	struct mounts mounts;
	struct buf mountinfo; /* The mounts were read from this text. */
	struct mount_map map;
	struct timer timer;
	uint64_t rests_until;
};

/* Publishes the mounts, and again whenever they change. */
int mount_watch_start(struct mount_watch *watch, struct diag *diag);
/* Publishes them if their paths have changed, as they do unannounced when a parent is renamed. */
int mount_watch_refresh(struct mount_watch *watch);
