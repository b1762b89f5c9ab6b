/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Names the target of an ask by a keyed hash, so that an answer for one never passes another. */
#pragma once

#include "verdict/copy.h"

/* Too large for the stack. */
struct digest {
	__u64 state[4];
	__u64 word; /* the bytes that have yet to fill one */
	__u64 length;
	struct copy copy;
	__u32 next; /* in the piece */
	__u32 last_piece;
	union {
		struct digest_head head;
		struct name_buffer piece;
	};
};

/* The digest of struct ask. */
__u64 digest_refusal(struct digest *digest, const struct envelope *envelope,
		     const struct refusal *refusal);
