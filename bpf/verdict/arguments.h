/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The arguments of an exec, in the caller's memory. */
#pragma once

#include "core/kernel.h"

/* Returns argv[index] from an array of pointers of this width, or 0 if it cannot be read. */
static __always_inline __u64 arguments_pointer(__u64 array, __u32 width, __u32 index,
					       bool may_sleep)
{
	const void *slot = (const void *)(array + (__u64)index * width);
	__u32 size = width == sizeof(__u32) ? sizeof(__u32) : sizeof(__u64);
	__u64 pointer = 0;

	if (may_sleep)
		bpf_copy_from_user(&pointer, size, slot);
	else
		bpf_probe_read_user(&pointer, size, slot);
	return pointer;
}
