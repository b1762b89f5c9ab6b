/* Which addresses a name may open. Each is 16 bytes, with IPv4 as ::ffff:a.b.c.d. */
#pragma once

#include <ifaddrs.h>
#include <linux/types.h>
#include <stdbool.h>

#include "shared/placeholder.h"

/* False for loopback, link-local, unspecified, multicast, placeholders and these interfaces. */
bool address_is_admissible(const __u8 *address, const struct ifaddrs *interfaces);
/* The two forms of the placeholder that a number selects. */
void address_placeholders(__u32 number, __u8 *ipv4, __u8 *ipv6);
/* Parses an IPv4 or an IPv6 address. */
bool address_from_text(const char *text, __u8 *ret);
