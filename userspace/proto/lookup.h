/*
 * The calls that the resolver makes to cordond: one structure each way on a sequenced-packet
 * socket. The resolver parses what sessions and the network send, so cordond trusts none of it.
 */
#pragma once

#include "shared/abi.h"

/* The resolver's descriptors. Those for IPv6 are closed where loopback has no such address. */
enum {
	RESOLVER_FD_DAEMON = 3,
	RESOLVER_FD_UDP4,
	RESOLVER_FD_TCP4,
	RESOLVER_FD_UDP6,
	RESOLVER_FD_TCP6,
	RESOLVER_FD_END,
};

#define LOOKUP_MAX_ADDRESSES 64

enum lookup_call {
	LOOKUP_IDENTIFY, /* client -> session, or 0 */
	LOOKUP_JUDGE,	 /* session, name -> allowed, has_rule, and the addresses in /etc/hosts */
	LOOKUP_REFUSE,	 /* session, name -> the placeholders. The lookup is logged. */
	LOOKUP_ADMIT,	 /* session, name, addresses -> allowed, once the session can reach them */
	LOOKUP_REVERSE,	 /* session, the first address -> allowed, if it was given for a name, and
			    that */
};

struct lookup {
	__u64 session;
	struct destination client;
	__u8 call;
	__u8 allowed;
	__u8 has_rule;
	__u8 address_count;
	char name[NAME_MAX_BYTES + 3];
	char other[NAME_MAX_BYTES + 3]; /* the name with or without its search domain, or empty */
	__u8 addresses[LOOKUP_MAX_ADDRESSES][16]; /* IPv4 as ::ffff:a.b.c.d */
};
