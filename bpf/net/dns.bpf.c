/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * inet.bpf.c redirects a session's traffic for port 53 to Cordon's resolver. These programs make
 * the replies seem to come from the server that the client asked.
 */
#include "net/net.h"

static __always_inline const struct destination *dns_asked_server(struct bpf_sock_addr *ctx,
								  bool loopback)
{
	const struct socket_state *state = bpf_sk_storage_get(&socket_states, ctx->sk, NULL, 0);

	if (!state || !loopback || !state->resolver_port ||
	    bpf_ntohs(ctx->user_port) != state->resolver_port)
		return NULL;
	return &state->dns_server;
}

static __always_inline int dns_restore4(struct bpf_sock_addr *ctx)
{
	const struct destination *server = dns_asked_server(ctx, ctx->user_ip4 == IPV4_LOOPBACK);

	if (server) {
		ctx->user_ip4 = destination_words(server)[3];
		ctx->user_port = bpf_htons(DNS_PORT);
	}
	return CGROUP_PROCEED;
}

static __always_inline int dns_restore6(struct bpf_sock_addr *ctx)
{
	struct destination from = { 0 };
	const struct destination *server;

	destination_from_context6(&from, ctx);
	server = dns_asked_server(ctx, destination_is_loopback(&from));
	if (server) {
		destination_to_context6(server, ctx);
		ctx->user_port = bpf_htons(DNS_PORT);
	}
	return CGROUP_PROCEED;
}

SEC("cgroup/recvmsg4")
int cordon_recvmsg4(struct bpf_sock_addr *ctx)
{
	return dns_restore4(ctx);
}

SEC("cgroup/recvmsg6")
int cordon_recvmsg6(struct bpf_sock_addr *ctx)
{
	return dns_restore6(ctx);
}

SEC("cgroup/getpeername4")
int cordon_getpeername4(struct bpf_sock_addr *ctx)
{
	return dns_restore4(ctx);
}

SEC("cgroup/getpeername6")
int cordon_getpeername6(struct bpf_sock_addr *ctx)
{
	return dns_restore6(ctx);
}
