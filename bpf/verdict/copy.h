/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Reads the target of a refusal a piece at a time, in the form that an event has. */
#pragma once

#include "core/maps.h"

struct name_buffer {
	char bytes[NAME_BYTES];
};

/* The progress of copying one path, text or command. */
struct copy {
	__u64 dentry;
	__u64 text;
	__u64 word; /* the rest of the argument under way, or 0 */
	__u64 words;
	__u32 words_left;
	__u16 used;
	__u8 text_length;
	__u8 width;
};

/* Starts a zeroed copy, and returns the device of a file. */
__u32 copy_begin(struct copy *copy, const struct refusal *refusal);
/* Copies one name, and adds its length to used. Returns true when there is no more. */
int copy_step(struct copy *copy, struct name_buffer *out);
