/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Filters the packets of the sockets that a session made. */
#include "net/net.h"

#define ETH_P_IP 0x0800
#define IPV4_BARE_HEADER 0x45
#define IPV6_HOP_OPTIONS 0
#define IPV6_ROUTING 43
#define IPV6_DESTINATION_OPTIONS 60
#define LOOPBACK_INDEX 1
#define PACKET_LOOPBACK 5
/*
 * This skb->priority flags a session's datagrams on loopback, which has no queue to order. A
 * session can choose its source address, and must not make that a client of its own server.
 */
#define PRIORITY_FROM_SESSION 0xc07d0000

/* The resolver's socket is shared, so one session must not be able to fill its queue. */
#define DNS_WINDOW_SHIFT 30 /* about a second */
#define DNS_QUERIES_PER_WINDOW 4096

struct packet {
	struct destination source;
	struct destination target;
	__u8 protocol;
	__u8 has_options;
};

/* Returns false for a packet that is too short. With IPv6 options the ports are not found. */
static __always_inline bool packet_read(struct __sk_buff *skb, struct packet *packet)
{
	__u8 header[40] __attribute__((aligned(4)));
	const __u32 *words = (const __u32 *)header;
	__u32 length = sizeof(header);
	__be16 ports[2] = { 0 };

	if (skb->protocol == bpf_htons(ETH_P_IP)) {
		if (bpf_skb_load_bytes(skb, 0, header, 20))
			return false;
		length = (header[0] & 0xf) * 4;
		packet->protocol = header[9];
		packet->has_options = length != 20;
		destination_set_ipv4(&packet->source, words[3]);
		destination_set_ipv4(&packet->target, words[4]);
	} else {
		if (bpf_skb_load_bytes(skb, 0, header, sizeof(header)))
			return false;
		packet->protocol = header[6];
		packet->has_options = header[6] == IPV6_ROUTING || header[6] == IPV6_HOP_OPTIONS ||
				      header[6] == IPV6_DESTINATION_OPTIONS;
		__builtin_memcpy(destination_words(&packet->source), words + 2, 16);
		__builtin_memcpy(destination_words(&packet->target), words + 6, 16);
	}
	if (packet->protocol == IPPROTO_TCP || packet->protocol == IPPROTO_UDP)
		bpf_skb_load_bytes(skb, length, ports, sizeof(ports));
	packet->source.port = bpf_ntohs(ports[0]);
	packet->target.port = bpf_ntohs(ports[1]);
	packet->source.udp = packet->target.udp = packet->protocol == IPPROTO_UDP;
	return true;
}

/* Notes which session sent a query, because the resolver sees only its source address. */
static __always_inline int dns_note_client(const struct session_entry *session,
					   const struct packet *packet)
{
	struct dns_client client = { session->id, bpf_ktime_get_ns() };
	__u32 window = client.time >> DNS_WINDOW_SHIFT;
	struct tally *tally = tally_of(session);

	if (tally && packet->source.udp) {
		if (tally->dns_window != window) {
			tally->dns_window = window;
			tally->dns_queries = 0;
		}
		if (__sync_fetch_and_add(&tally->dns_queries, 1) >= DNS_QUERIES_PER_WINDOW)
			return CGROUP_REFUSE;
	}
	if (bpf_map_update_elem(&dns_clients, &packet->source, &client, BPF_ANY))
		return CGROUP_REFUSE;
	return CGROUP_PROCEED;
}

static __always_inline __u64 packet_namespace(struct __sk_buff *skb)
{
	struct sock *sk = (struct sock *)address_of(skb->sk);

	return BPF_CORE_READ(sk, __sk_common.skc_net.net, net_cookie);
}

/* TCP without IP options to another machine needs no check. That covers bulk transfers. */
static __always_inline bool packet_is_plain(const struct __sk_buff *skb)
{
	const __u8 *header = (const __u8 *)(long)skb->data;

	if (skb->ifindex == LOOPBACK_INDEX || header + 10 > (const __u8 *)(long)skb->data_end)
		return false;
	return skb->protocol == bpf_htons(ETH_P_IP) ?
		       header[0] == IPV4_BARE_HEADER && header[9] == IPPROTO_TCP :
		       header[6] == IPPROTO_TCP;
}

/* Drops what no verdict covers: datagrams to port 0, and source routes set by control message. */
SEC("cgroup_skb/egress")
int cordon_egress(struct __sk_buff *skb)
{
	const struct resolver *resolver;
	struct packet packet;

	if (packet_is_plain(skb))
		return CGROUP_PROCEED;
	resolver = resolver_current();
	packet = (struct packet){ 0 };
	if (!packet_read(skb, &packet) || packet.has_options ||
	    (packet.target.udp && !packet.target.port))
		return CGROUP_REFUSE;
	if (packet.target.udp && skb->ifindex == LOOPBACK_INDEX)
		skb->priority = PRIORITY_FROM_SESSION;
	/* In a network namespace of its own, a session could forge any client's address. */
	if (resolver && packet.target.port == resolver->port &&
	    destination_is_loopback(&packet.target) &&
	    packet_namespace(skb) == resolver->network_namespace)
		return dns_note_client(session_find(bpf_skb_cgroup_id(skb)), &packet);
	return CGROUP_PROCEED;
}

__noinline __u32 listen_decide(__u32 slot, const struct destination *destination)
{
	struct chunk key = { .length = 1, .bytes = { KEY_LISTEN } };

	if (!destination)
		return 0;
	return matcher_decide_port(slot, matcher_feed(slot, matcher_start(slot, false), &key),
				   CLASS_LISTEN, destination->port, destination->udp);
}

/* Whether every layer lets other machines reach the refusal's port. */
__noinline int listen_judge(const struct session_entry *session, struct refusal *refusal)
{
	if (!refusal)
		return false;
	refusal->decision = DECISION_FREE;
	for_each_layer(layer, session)
		layer_merge(refusal, layer,
			    listen_decide(TABLE_SLOT(layer), &refusal->destination));
	return decision_allows(refusal->decision);
}

__noinline int listen_watch(const struct session_entry *session, struct refusal *refusal)
{
	if (!refusal)
		return 0;
	for_each_watcher(layer, session) {
		refusal->layer = LAYER_NUMBER(layer);
		refusal->decision = listen_decide(TABLE_SLOT(layer), &refusal->destination);
		report_watched(session, refusal);
	}
	return 0;
}

/* A server may reply to the clients that reached it, whatever the connect rules say. */
static __always_inline void socket_remember_client(struct bpf_sock *sk,
						   const struct destination *client)
{
	struct socket_state *state =
		bpf_sk_storage_get(&socket_states, sk, NULL, BPF_SK_STORAGE_GET_F_CREATE);

	if (state && !socket_knows_client(state, client))
		state->clients[state->client_count++ % SOCKET_CLIENTS] = *client;
}

/* Whether this is a datagram for a socket that has sent, from a peer that it may send to. */
static __always_inline bool packet_is_reply(const struct session_entry *session,
					    struct bpf_sock *sk, const struct packet *packet)
{
	const struct socket_state *state = bpf_sk_storage_get(&socket_states, sk, NULL, 0);
	struct refusal reply = { .destination = packet->source };

	return state && state->has_sent && packet->source.udp &&
	       (destination_equals(&state->approved, &packet->source) ||
		destination_judge(session, &reply, SESSION_MAX_DEPTH));
}

/*
 * Binding stays free, because servers bind the wildcard by habit and some sockets never bind at
 * all. What other machines send is dropped here instead, as a firewall would.
 */
SEC("cgroup_skb/ingress")
int cordon_ingress(struct __sk_buff *skb)
{
	struct refusal refusal = { .kind = TARGET_PORT,
				   .class = CLASS_LISTEN,
				   .operation = OP_ACCEPT };
	struct bpf_sock *sk = skb->sk;
	const struct session_entry *session;
	struct packet packet = { 0 };

	if (!sk)
		return CGROUP_PROCEED;
	sk = bpf_sk_fullsock(sk);
	/* A connected socket hears only its peer, which was judged then. Port 0 is no peer. */
	if (!sk || (sk->type == SOCK_STREAM ? sk->state != BPF_TCP_LISTEN : sk->dst_port != 0))
		return CGROUP_PROCEED;
	if (!packet_read(skb, &packet))
		return CGROUP_REFUSE;
	if (skb->ingress_ifindex == LOOPBACK_INDEX) {
		if (packet.source.udp && skb->priority != PRIORITY_FROM_SESSION)
			socket_remember_client(sk, &packet.source);
		return CGROUP_PROCEED;
	}

	session = session_find(session_of_socket(address_of(sk)));
	refusal.destination = packet.source;
	refusal.destination.port = sk->src_port;
	refusal.destination.udp = sk->type == SOCK_DGRAM;
	/* Broadcasts and scans arrive all the time, so UDP refusals are quiet. */
	refusal.flags = REFUSAL_NO_ACTOR | (refusal.destination.udp ? REFUSAL_QUIET : 0);
	if (listen_judge(session, &refusal)) {
		if (session_is_watched(session) && !packet_is_reply(session, sk, &packet))
			listen_watch(session, &refusal);
		/* The copy of a session's own multicast has whatever source the session chose. */
		if (packet.source.udp && skb->pkt_type != PACKET_LOOPBACK)
			socket_remember_client(sk, &packet.source);
		return CGROUP_PROCEED;
	}
	if (packet_is_reply(session, sk, &packet))
		return CGROUP_PROCEED;
	report(session, &refusal);
	return CGROUP_REFUSE;
}
