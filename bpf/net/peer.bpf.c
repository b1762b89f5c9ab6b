/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * inet.bpf.c redirects a session's traffic for port 53 to Cordon's resolver, and that for a
 * credential's hosts to the relay. These programs make the peer seem to be the one that was meant.
 */
#include "net/net.h"

static __always_inline const struct destination *peer_believed(struct bpf_sock_addr *ctx,
							       bool loopback)
{
	const struct socket_state *state = bpf_sk_storage_get(&socket_states, ctx->sk, NULL, 0);

	if (!state || !loopback || !state->real_port ||
	    bpf_ntohs(ctx->user_port) != state->real_port)
		return NULL;
	return &state->believed;
}

static __always_inline int peer_restore4(struct bpf_sock_addr *ctx)
{
	const struct destination *peer = peer_believed(ctx, (__u8)ctx->user_ip4 == 127);

	if (peer) {
		ctx->user_ip4 = destination_words(peer)[3];
		ctx->user_port = bpf_htons(peer->port);
	}
	return CGROUP_PROCEED;
}

static __always_inline int peer_restore6(struct bpf_sock_addr *ctx)
{
	struct destination from = { 0 };
	const struct destination *peer;

	destination_from_context6(&from, ctx);
	peer = peer_believed(ctx, destination_is_loopback(&from));
	if (peer) {
		destination_to_context6(peer, ctx);
		ctx->user_port = bpf_htons(peer->port);
	}
	return CGROUP_PROCEED;
}

SEC("cgroup/recvmsg4")
int cordon_recvmsg4(struct bpf_sock_addr *ctx)
{
	return peer_restore4(ctx);
}

SEC("cgroup/recvmsg6")
int cordon_recvmsg6(struct bpf_sock_addr *ctx)
{
	return peer_restore6(ctx);
}

SEC("cgroup/getpeername4")
int cordon_getpeername4(struct bpf_sock_addr *ctx)
{
	return peer_restore4(ctx);
}

SEC("cgroup/getpeername6")
int cordon_getpeername6(struct bpf_sock_addr *ctx)
{
	return peer_restore6(ctx);
}
