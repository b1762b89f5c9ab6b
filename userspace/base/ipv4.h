/* IPv4 addresses in the 16 bytes of an IPv6 one, as ::ffff:a.b.c.d. */
#pragma once

#include "base/libc.h"

#define IPV4_OFFSET 12

static const uint8_t ipv4_any[16] = { [10] = 0xff, [11] = 0xff };
static const uint8_t ipv4_loopback[16] = { [10] = 0xff, [11] = 0xff, [12] = 127, [15] = 1 };

static inline bool address_is_ipv4(const uint8_t *address)
{
	return memcmp(address, ipv4_any, IPV4_OFFSET) == 0;
}

/* Writes the prefix, and leaves the last four bytes alone. */
static inline void address_make_ipv4(uint8_t *address)
{
	memcpy(address, ipv4_any, IPV4_OFFSET);
}
