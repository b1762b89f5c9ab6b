/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Runs a file's path through a table.
 *
 * The path is the chain of dentries up to the root of the file's filesystem, joined to every place
 * where the host mounts that part of it. The caller's own mounts play no part, so no bind mount or
 * new root changes a verdict.
 */
#pragma once

#include "core/layer.h"

struct location {
	__u64 dentry;
	__u8 fault;  /* why the path cannot be judged, or REASON_POLICY */
	__u8 pinned; /* MOUNT_PINNED */
	struct place place;
};

/* The number under which the mount table knows a filesystem. */
static __always_inline __u32 filesystem_device(struct super_block *sb)
{
	unsigned long magic = BPF_CORE_READ(sb, s_magic);

	if (magic == PROC_SUPER_MAGIC)
		return DEVICE_PROC;
	return magic == SYSFS_MAGIC ? DEVICE_SYSFS : BPF_CORE_READ(sb, s_dev);
}

/* Fills in the location of location->dentry for one layer, and caches that of its parent. */
int walk_locate(__u64 layer, struct location *location);
