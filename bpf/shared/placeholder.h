/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A host name that is not allowed resolves to a placeholder: an address of 240.64.0.0/10, or 100::
 * followed by one. Both are reserved. A connect() to one reveals both the name and the port.
 */
#pragma once

#include "shared/table.h"

#define PLACEHOLDER_IPV4 0xf0400000U
#define PLACEHOLDER_MASK 0xffc00000U
#define PLACEHOLDER_IPV6 0x01000000U

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "network order is the reverse of ours");

/* The words are the 16 bytes of an address, with IPv4 as ::ffff:a.b.c.d. */
MATCH_INLINE bool words_are_placeholder(const __u32 *words)
{
	if ((__builtin_bswap32(words[3]) & PLACEHOLDER_MASK) != PLACEHOLDER_IPV4 || words[1])
		return false;
	return words[0] ? words[0] == __builtin_bswap32(PLACEHOLDER_IPV6) && !words[2] :
			  words[2] == __builtin_bswap32(0xffff);
}

MATCH_INLINE bool address_is_placeholder(const __u8 *address)
{
	__u32 words[4];

	return words_are_placeholder(__builtin_memcpy(words, address, sizeof(words)));
}
