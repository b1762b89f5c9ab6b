/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Filters the packets of the sockets that a session made. */
#include "net/flow.h"
#include "net/packet.h"

#define LOOPBACK_INDEX 1
#define PACKET_LOOPBACK 5
/*
 * This skb->priority flags a session's datagrams on loopback, which has no queue to order. A
 * session can choose its source address, and must not make that a client of its own server.
 */
#define PRIORITY_FROM_SESSION 0xc07d0000

#define UDP_HEADER_BYTES 8
#define QUIC_FIRST_DATAGRAM_BYTES 1200
#define QUIC_LONG_HEADER 0x80
#define QUIC_1 1
#define QUIC_2 0x6b3343cf

/* The resolver's socket is shared, so one session must not be able to fill its queue. */
#define DNS_WINDOW_SHIFT 30 /* about a second */
#define DNS_QUERIES_PER_WINDOW 4096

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

/* TCP without IP options to another machine needs only the name check. */
static __always_inline bool packet_is_plain(const struct __sk_buff *skb)
{
	const __u8 *header = (const __u8 *)(long)skb->data;

	if (skb->ifindex == LOOPBACK_INDEX || header + 10 > (const __u8 *)(long)skb->data_end)
		return false;
	return skb->protocol == bpf_htons(ETH_P_IP) ?
		       header[0] == IPV4_BARE_HEADER && header[9] == IPPROTO_TCP :
		       header[6] == IPPROTO_TCP;
}

static __always_inline int packet_check_name(struct __sk_buff *skb)
{
	struct bpf_sock *sk = skb->sk;
	struct flow_check *check;
	__u32 verdict;

	sk = sk ? bpf_sk_fullsock(sk) : NULL;
	check = sk ? bpf_sk_storage_get(&flow_checks, sk, NULL, 0) : NULL;
	if (!check || (check->reading.flow.phase == FLOW_OVER && !check->cut_at))
		return CGROUP_PROCEED;
	verdict = segment_read(skb, check);
	if (verdict == SEGMENT_PASS)
		return CGROUP_PROCEED;
	segment_cut(skb, check, verdict);
	return CGROUP_REFUSE;
}

/*
 * QUIC encrypts its hello, and starts with a long header. On the port of HTTPS, any version counts,
 * and so does a packet that will be split or that the sender can still change.
 */
static __always_inline bool packet_is_quic(struct __sk_buff *skb, const struct packet *packet)
{
	struct skb_shared_info *info = packet_shared_info(skb);
	bool is_https = packet->target.port == HTTPS_PORT;
	struct {
		__u8 first;
		__be32 version;
	} __attribute__((packed)) head;

	if (skb->len < QUIC_FIRST_DATAGRAM_BYTES ||
	    bpf_skb_load_bytes(skb, packet_header_bytes(skb) + UDP_HEADER_BYTES, &head,
			       sizeof(head)))
		return false;
	if (is_https && (BPF_CORE_READ(info, gso_size) || packet_is_shared(skb)))
		return true;
	return (head.first & QUIC_LONG_HEADER) &&
	       (is_https || head.version == bpf_htonl(QUIC_1) || head.version == bpf_htonl(QUIC_2));
}

__noinline int packet_find_target(struct __sk_buff *skb, struct destination *ret)
{
	struct packet packet = { 0 };

	if (ret && packet_read(skb, &packet))
		*ret = packet.target;
	return 0;
}

/* Clients try QUIC by themselves and fall back on TCP, so the refusal is quiet. */
__noinline int quic_refuse(struct __sk_buff *skb)
{
	const struct session_entry *session = session_find(bpf_skb_cgroup_id(skb));
	struct refusal refusal = { .operation = OP_SEND,
				   .flags = REFUSAL_NO_ACTOR | REFUSAL_QUIET };

	packet_find_target(skb, &refusal.destination);
	destination_judge(session, &refusal, SESSION_MAX_DEPTH);
	refusal.decision = refusal.layer = 0;
	refusal.reason = REASON_QUIC;
	return report(session, &refusal);
}

static __always_inline bool packet_uses_name(struct __sk_buff *skb)
{
	struct bpf_sock *sk = skb->sk;
	const struct socket_state *state;

	sk = sk ? bpf_sk_fullsock(sk) : NULL;
	state = sk ? bpf_sk_storage_get(&socket_states, sk, NULL, 0) : NULL;
	return state && state->uses_name;
}

enum packet_kind {
	PACKET_DROPPED,
	PACKET_DATAGRAM,
	PACKET_SEGMENT,
	PACKET_QUIC,
};

/* Drops what no verdict covers: datagrams to port 0, and source routes set by control message. */
__noinline __u32 packet_classify(struct __sk_buff *skb)
{
	const struct resolver *resolver = resolver_current();
	struct packet packet = { 0 };

	if (!packet_read(skb, &packet) || packet.has_options ||
	    (packet.target.udp && !packet.target.port))
		return PACKET_DROPPED;
	if (packet.target.udp && packet_uses_name(skb) && packet_is_quic(skb, &packet))
		return PACKET_QUIC;
	if (packet.target.udp && skb->ifindex == LOOPBACK_INDEX)
		skb->priority = PRIORITY_FROM_SESSION;
	/* In a network namespace of its own, a session could forge any client's address. */
	if (resolver && packet.target.port == resolver->port &&
	    destination_is_loopback(&packet.target) &&
	    packet_namespace(skb) == resolver->network_namespace &&
	    dns_note_client(session_find(bpf_skb_cgroup_id(skb)), &packet) == CGROUP_REFUSE)
		return PACKET_DROPPED;
	return packet.target.udp ? PACKET_DATAGRAM : PACKET_SEGMENT;
}

SEC("cgroup_skb/egress")
int cordon_egress(struct __sk_buff *skb)
{
	__u32 kind = packet_is_plain(skb) ? PACKET_SEGMENT : packet_classify(skb);

	if (kind == PACKET_SEGMENT)
		return packet_check_name(skb);
	if (kind == PACKET_QUIC)
		quic_refuse(skb);
	return kind == PACKET_DATAGRAM ? CGROUP_PROCEED : CGROUP_REFUSE;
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
