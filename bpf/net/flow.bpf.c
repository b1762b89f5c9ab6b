/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#include "net/flow.h"

#define WORD_LOCALHOST 0x736f686c61636f6cULL /* the first eight bytes */

struct name_hasher {
	__u64 text;
	__u64 hash;
	__u32 zero; /* what a NUL reads as */
};

__noinline int hasher_step(struct name_hasher *hasher)
{
	if (hasher)
		hasher->hash =
			hash_mix(hasher->hash, kernel_read(__u8, hasher->text++) ?: hasher->zero);
	return false;
}

static long hasher_callback(__u32 index, struct name_hasher *hasher)
{
	return loop_result(hasher_step(hasher));
}

__noinline __u64 flow_hash_of(const struct refusal *refusal, __u32 length)
{
	struct name_hasher hasher = { .zero = length ? '.' : 0 };

	if (!refusal)
		return 0;
	hasher.text = length ? refusal->object : address_of(&refusal->destination);
	hasher.hash = hash_mix(hash_seed, refusal->destination.port);
	bpf_loop(length ?: sizeof(refusal->destination.address), hasher_callback, &hasher, 0);
	return hasher.hash | 1;
}

static __always_inline bool port_is_web(__u16 port)
{
	return port == HTTP_PORT || port == HTTPS_PORT;
}

/* This address has no rule, so that the name alone decides. */
static __always_inline void destination_forget_address(struct destination *destination)
{
	destination_set_ipv4(destination, bpf_htonl(PLACEHOLDER_IPV4));
}

__noinline __u32 flow_peer_of(const struct session_entry *session, const struct refusal *refusal,
			      __u64 network_namespace)
{
	const struct envelope *envelope = session ? envelope_of(session) : NULL;
	const struct resolver *resolver = resolver_current();

	if (!envelope || !refusal || refusal->destination.udp)
		return PEER_UNCHECKED;
	if (resolver && resolver->network_namespace == network_namespace &&
	    destination_is_relayed(session, &refusal->destination))
		return PEER_RELAY;
	if (refusal->flags & REFUSAL_BY_NAME)
		return PEER_SERVER;
	for (int i = 0; i < RELAY_PROXIES; i++)
		if (refusal->destination.port == envelope->relay.proxy_ports[i])
			return PEER_PROXY;
	return PEER_UNCHECKED;
}

__noinline int flow_check_start(struct flow_check *check, const struct session_entry *session,
				const struct refusal *refusal, __u32 peer, __u32 approved)
{
	__u8 other_length;

	if (!check || !session)
		return 0;
	check->session = session->id;
	/* No packet can ask to be the agent. */
	check->role = session->role == ROLE_AGENT ? ROLE_AGENT : ROLE_COMMAND;
	check->reading.peer = peer;
	destination_forget_address(&check->dialled);
	if (refusal) {
		check->dialled = refusal->destination;
		check->approved = approved ? flow_name_hash(refusal) : 0;
		/* The text is that of a struct host, where this length lies before it. */
		other_length = refusal->text_length ? kernel_read(__u8, refusal->object - 1) : 0;
		if (peer == PEER_SERVER && other_length)
			check->reading.other_spelling = flow_hash_of(refusal, other_length);
	}
	check->reading.target = check->reading.far_end = check->dialled;
	check->reading.flow.is_web =
		!refusal || peer == PEER_RELAY || port_is_web(check->dialled.port);
	return 0;
}

__noinline int flow_read(struct flow_reading *reading, __u32 byte)
{
	if (!reading)
		return 0;
	if (reading->flow.phase == FLOW_START)
		reading->target = reading->far_end;
	reading->result = flow_take(&reading->flow, byte);
	return 0;
}

__noinline __u32 flow_pass(struct flow_reading *reading, __u32 available)
{
	return reading ? flow_skip(&reading->flow, available) : 0;
}

/* A server looks a dotted address up among its sites like any name. Only a proxy goes there. */
static __always_inline bool flow_takes_address(const struct flow_reading *reading,
					       struct destination *destination)
{
	const struct flow *flow = &reading->flow;

	if (reading->peer != PEER_RELAY && !(reading->peer == PEER_PROXY && flow->name.is_target))
		return false;
	if (flow->name.length == 9 && flow->text[8] == 't' &&
	    *(const __u64 *)flow->text == WORD_LOCALHOST) {
		destination_set_ipv4(destination, IPV4_LOOPBACK);
		return true;
	}
	return flow_name_address(flow, destination);
}

__noinline int flow_aim(struct flow_reading *reading)
{
	struct refusal *refusal;
	struct flow *flow;

	if (!reading)
		return 0;
	flow = &reading->flow;
	refusal = &reading->refusal;
	*refusal = (struct refusal){ .kind = TARGET_DESTINATION,
				     .class = CLASS_CONNECT,
				     .operation = OP_NAME,
				     .flags = REFUSAL_SENT_NAME };
	refusal->destination = reading->target;
	/* Unreadable bytes pass only where no name was needed. A proxy could find one in them. */
	if (reading->result == FLOW_UNREADABLE) {
		if (reading->peer != PEER_SERVER)
			destination_forget_address(&refusal->destination);
		return 0;
	}
	/* A web server is no proxy, and takes a request's target for one more Host. */
	if (reading->peer == PEER_SERVER && port_is_web(reading->far_end.port) &&
	    !reading->has_tunnel)
		flow->name.is_target = false;
	if (flow->name.is_target)
		refusal->destination.port = flow->name.port;
	if (!flow_takes_address(reading, &refusal->destination)) {
		refusal->text_length = flow->name.length;
		refusal->object = refusal->text_length ? address_of(flow->text) : 0;
		if (flow->name.is_target || (reading->peer == PEER_RELAY && flow->name.length))
			destination_forget_address(&refusal->destination);
	}
	refusal->numbers[5] = flow_name_hash(refusal);
	return 0;
}

static __always_inline bool flow_is_excused(const struct flow_reading *reading, __u64 approved)
{
	__u64 hash = flow_name_hash(&reading->refusal);
	__u32 decision = reading->refusal.decision;

	return (hash == approved && DECISION_VERDICT(decision) == VERDICT_ASK) ||
	       (hash == reading->other_spelling && DECISION_RANK(decision) == RANK_DEFAULT);
}

__noinline int flow_accept(struct flow_reading *reading, __u64 approved)
{
	struct refusal *refusal;

	if (!reading || (reading->result == FLOW_UNREADABLE && reading->peer != PEER_SERVER))
		return false;
	refusal = &reading->refusal;
	if (!decision_allows(refusal->decision) &&
	    (reading->result != FLOW_NAME || !flow_is_excused(reading, approved)))
		return false;
	if (reading->flow.name.is_target)
		reading->target = refusal->destination;
	if (reading->flow.name.is_target && reading->flow.request.method == FLOW_CONNECT) {
		reading->far_end = refusal->destination;
		reading->has_tunnel = true;
		reading->flow.is_web = port_is_web(refusal->destination.port);
	}
	return true;
}
