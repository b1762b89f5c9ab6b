/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* SipHash-2-4, computed one byte per step. cordond checks each result against libsodium's. */
#include "verdict/digest.h"

#define DIGEST_MAX_STEPS (1U << 22)

#define rotate(value, bits) ((value) << (bits) | (value) >> (64 - (bits)))

__noinline int digest_round(struct digest *digest)
{
	__u64 *v;

	if (!digest)
		return 0;
	v = digest->state;
	v[0] += v[1];
	v[2] += v[3];
	v[1] = rotate(v[1], 13) ^ v[0];
	v[3] = rotate(v[3], 16) ^ v[2];
	v[0] = rotate(v[0], 32);
	v[2] += v[1];
	v[0] += v[3];
	v[1] = rotate(v[1], 17) ^ v[2];
	v[3] = rotate(v[3], 21) ^ v[0];
	v[2] = rotate(v[2], 32);
	return 0;
}

static __always_inline void digest_take_word(struct digest *digest)
{
	digest->state[3] ^= digest->word;
	digest_round(digest);
	digest_round(digest);
	digest->state[0] ^= digest->word;
	digest->word = 0;
}

__noinline int digest_step(struct digest *digest)
{
	__u64 byte;

	if (!digest)
		return true;
	if (digest->next >= digest->copy.used) {
		if (digest->last_piece)
			return true;
		digest->next = digest->copy.used = 0;
		digest->last_piece = copy_step(&digest->copy, &digest->piece);
		return false;
	}
	byte = (__u8)digest->piece.bytes[digest->next++ % NAME_BYTES];
	digest->word |= byte << digest->length % 8 * 8;
	if (++digest->length % 8 == 0)
		digest_take_word(digest);
	return false;
}

static long digest_callback(__u32 index, struct digest **digest)
{
	return loop_result(digest_step(*digest));
}

__noinline __u64 digest_refusal(struct digest *digest, const struct envelope *envelope,
				const struct refusal *refusal)
{
	struct digest *context;
	__u32 device;

	if (!digest || !envelope || !refusal)
		return 0;
	digest->state[0] = envelope->digest_key[0] ^ 0x736f6d6570736575ULL;
	digest->state[1] = envelope->digest_key[1] ^ 0x646f72616e646f6dULL;
	digest->state[2] = envelope->digest_key[0] ^ 0x6c7967656e657261ULL;
	digest->state[3] = envelope->digest_key[1] ^ 0x7465646279746573ULL;
	digest->word = digest->length = digest->next = digest->last_piece = 0;
	digest->copy = (struct copy){ .used = sizeof(digest->head) };
	device = copy_begin(&digest->copy, refusal);
	digest_head_fill(&digest->head, refusal, device);

	context = digest;
	bpf_loop(DIGEST_MAX_STEPS, digest_callback, &context, 0);
	digest->word |= digest->length << 56;
	digest_take_word(digest);
	digest->state[2] ^= 0xff;
	for (int i = 0; i < 4; i++)
		digest_round(digest);
	return digest->state[0] ^ digest->state[1] ^ digest->state[2] ^ digest->state[3];
}
