/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Names the target of an ask by a keyed hash, so that an answer for one never passes another. */
#pragma once

#include "verdict/copy.h"

/* The state is too large for the stack, and so lives in struct hold. */
struct digest {
	__u64 state[4];
	__u64 word; /* the bytes that do not fill a word yet */
	__u64 length;
	struct copy copy;
	__u32 next; /* in the piece */
	__u32 last_piece;
	union {
		struct digest_head head;
		struct name_buffer piece;
	};
};

/* Computes the digest field of struct ask. */
__u64 digest_refusal(struct digest *digest, const struct envelope *envelope,
		     const struct refusal *refusal);
