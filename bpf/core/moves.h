/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Reads a dentry that another CPU may be moving. */
#pragma once

#include "core/arch.h"

/*
 * The kernel moves a dentry between two raises of its d_seq, with barriers of its own. What is read
 * of a dentry between these two calls is whole if both return the same even number.
 */
static __always_inline __u32 dentry_moves_begin(__u64 dentry)
{
	__u32 sequence = kernel_read(__u32, dentry + field_offset(struct dentry, d_seq));

	fence();
	return sequence;
}

static __always_inline __u32 dentry_moves_end(__u64 dentry)
{
	fence();
	return kernel_read(__u32, dentry + field_offset(struct dentry, d_seq));
}
