/* Tells the kernel where the host shows each part of each filesystem. */
#pragma once

#include "host/mounts.h"
#include "table/table.h"

/* The kernel's form of a mount's device number, or DEVICE_PROC or DEVICE_SYSFS. */
__u32 mount_device(const struct mount *mount);
/* The mount's FILESYSTEM_* flags, or -EOPNOTSUPP if a file's chain cannot tell its mounts apart. */
int mount_flags(const struct mounts *mounts, const struct mount *mount);
/*
 * Builds a trie from a device and a path inside it to the mount points that show that path. Its
 * pages will lie from first_page on (table/builder.h).
 */
int mount_table_build(const struct mounts *mounts, __u32 first_page, struct table *ret);
