/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The character devices that every session may open. */
#pragma once

#include "shared/table.h"

/* The columns are the name in /dev, the major number and the minor number. */
#define FREE_DEVICES(X)    \
	X("null", 1, 3)    \
	X("zero", 1, 5)    \
	X("full", 1, 7)    \
	X("random", 1, 8)  \
	X("urandom", 1, 9) \
	X("tty", 5, 0)     \
	X("ptmx", 5, 2)

/* The kernel's own form of a device number. */
#define MKDEV(major, minor) ((major) << 20 | (minor))

MATCH_INLINE bool device_number_is_free(__u32 device)
{
#define OR_IS_DEVICE(name, major, minor) || device == MKDEV(major, minor)
	return false FREE_DEVICES(OR_IS_DEVICE);
}
