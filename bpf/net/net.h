/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the socket programs share. A check returns what hold_or_refuse() does. */
#pragma once

#include "verdict/hold.h"

#define CGROUP_REFUSE 0
#define CGROUP_PROCEED 1

#define DNS_PORT 53
#define IPV4_LOOPBACK bpf_htonl(0x7f000001)

int abstract_check(const struct session_entry *session, __u64 address, __u32 operation,
		   __u32 reach);
int socket_file_check(const struct session_entry *session, __u64 dentry, __u32 operation,
		      __u32 reach);

/* Like session_of_socket(), but an agent's server is an outsider to all but that agent. */
__u64 session_of_listener(const struct session_entry *client, __u64 sk);

/* A peer inside an enclosing session is free to that session, so its layers are not asked. */
static __always_inline int unix_check_peer(const struct session_entry *session, __u64 peer,
					   enum operation operation)
{
	struct unix_sock *other = (struct unix_sock *)peer;
	__u64 dentry = (__u64)BPF_CORE_READ(other, path.dentry);
	__u32 reach = session_distance(session, session_of_listener(session, peer));

	if (!reach)
		return 0;
	if (dentry)
		return socket_file_check(session, dentry, operation, reach);
	return abstract_check(session, (__u64)BPF_CORE_READ(other, addr), operation, reach);
}

/* Replaces an unspecified address with the one that it usually reaches, and says if it did. */
int destination_specify(struct destination *destination, __u64 sk);
/*
 * Whether the layers within a reach (core/layer.h) allow refusal->destination, by its address or by
 * a host name that led to it. Fills in the rest of the refusal, except for its operation.
 */
int destination_judge(const struct session_entry *session, struct refusal *refusal, __u32 reach);
/* Whether the table of RELAY_LAYER covers the destination, by its address or by a name for it. */
int destination_is_relayed(const struct session_entry *session,
			   const struct destination *destination);
int destination_is_placeholder(const struct destination *destination);
/*
 * Replaces a placeholder with an address that its name really has: IPv6 if there is one and the
 * socket can use it, else IPv4. Returns false if there is none.
 */
int destination_make_real(const struct session_entry *session, struct destination *destination,
			  __u32 ipv6);
/* Tells the watchers about a destination that has been judged and let through. */
int destination_watch(const struct session_entry *session, struct refusal *refusal);
int destination_judge_real(const struct session_entry *session, struct refusal *refusal);
/* These two take the refusal's own text for the name, and no name that led to its address. */
int sent_name_judge(const struct session_entry *session, struct refusal *refusal);
int sent_name_watch(const struct session_entry *session, struct refusal *refusal);
/* Returns a TCP socket that seems to listen at this local destination, or 0. It is only a hint. */
__u64 listener_guess(__u64 sk, const struct destination *destination);
int socket_knows_client(const struct socket_state *state, const struct destination *client);
int destination_is_loopback(const struct destination *destination);
/* Whether an interface in the socket's network namespace has this address. */
int destination_is_local(__u64 sk, const struct destination *destination);

static __always_inline __u32 *destination_words(const struct destination *destination)
{
	return (__u32 *)destination->address;
}

static __always_inline bool destination_equals(const struct destination *one,
					       const struct destination *other)
{
	const __u32 *a = (const __u32 *)one, *b = (const __u32 *)other;

	return !((a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]) | (a[3] ^ b[3]) | (a[4] ^ b[4]));
}

static __always_inline void destination_set_ipv4(struct destination *destination, __be32 address)
{
	__u32 *words = destination_words(destination);

	words[0] = words[1] = 0;
	words[2] = bpf_htonl(0xffff);
	words[3] = address;
}

/* The verifier allows access to the context only in whole words, at constant offsets. */
static __always_inline void destination_from_context6(struct destination *destination,
						      const struct bpf_sock_addr *ctx)
{
	__u32 *words = destination_words(destination);

	words[0] = ctx->user_ip6[0];
	words[1] = ctx->user_ip6[1];
	words[2] = ctx->user_ip6[2];
	words[3] = ctx->user_ip6[3];
}

static __always_inline void destination_to_context6(const struct destination *destination,
						    struct bpf_sock_addr *ctx)
{
	const __u32 *words = destination_words(destination);

	ctx->user_ip6[0] = words[0];
	ctx->user_ip6[1] = words[1];
	ctx->user_ip6[2] = words[2];
	ctx->user_ip6[3] = words[3];
}

static __always_inline bool destination_is_relay(const struct session_entry *session,
						 const struct destination *destination)
{
	const struct envelope *envelope = envelope_of(session);

	return envelope && destination->port && destination->port == envelope->relay.port &&
	       !destination->udp && destination_is_ipv4(destination) &&
	       destination_is_loopback(destination);
}

/* getaddrinfo() connects a UDP socket to each of a name's addresses, only to sort them. */
static __always_inline bool destination_is_probe(const struct refusal *refusal)
{
	return refusal->destination.udp && refusal->operation == OP_CONNECT && refusal->text_length;
}

static __always_inline const struct resolver *resolver_current(void)
{
	__u32 only = 0;

	return bpf_map_lookup_elem(&resolvers, &only);
}
