/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Normalizes and judges IP destinations, and finds out whether they are on this machine. */
#include "net/net.h"

#define LOCAL_MAX_STEPS 65536

__noinline int destination_is_loopback(const struct destination *destination)
{
	const __u32 *words;

	if (!destination)
		return false;
	words = destination_words(destination);
	if (destination_is_ipv4(destination))
		return destination->address[12] == 127;
	return !(words[0] | words[1] | words[2]) && words[3] == bpf_htonl(1);
}

/* 0.0.0.0 reaches the address that the socket is bound to, or else loopback, as :: does. */
__noinline int destination_specify(struct destination *destination, __u64 socket)
{
	struct sock *sk = (struct sock *)socket;
	__u64 bound6 = socket + field_offset(struct sock, __sk_common.skc_v6_rcv_saddr);
	__u32 *words;

	if (!destination)
		return false;
	words = destination_words(destination);
	if (words[3] || words[1] || words[0] || (words[2] && !destination_is_ipv4(destination)))
		return false;
	if (words[2])
		words[3] = BPF_CORE_READ(sk, __sk_common.skc_rcv_saddr) ?: IPV4_LOOPBACK;
	else if (!kernel_read(__u64, bound6) &&
		 kernel_read(__be32, bound6 + 8) == bpf_htonl(0xffff))
		destination_set_ipv4(destination, IPV4_LOOPBACK);
	else
		words[3] = bpf_htonl(1);
	return true;
}

__noinline int destination_is_placeholder(const struct destination *destination)
{
	return destination && words_are_placeholder(destination_words(destination));
}

static __always_inline void host_key_fill(struct host_key *key, const struct session_entry *session,
					  const struct destination *destination)
{
	key->session = session->id;
	__builtin_memcpy(key->address, destination_words(destination), sizeof(key->address));
}

/* Whether the entry still has this key. If not, its memory was reused while it was being read. */
static __always_inline bool host_has_key(const struct host *host, const struct host_key *key)
{
	fence();
	for (__u32 i = 0; i < sizeof(*key) / sizeof(__u64); i++)
		if (((const volatile __u64 *)&host->key)[i] != ((const __u64 *)key)[i])
			return false;
	return true;
}

__noinline int destination_make_real(const struct session_entry *session,
				     struct destination *destination, __u32 ipv6)
{
	const struct host *host;
	struct host_key key;
	const __u32 *real;

	if (!session || !destination)
		return false;
	host_key_fill(&key, session, destination);
	host = bpf_map_lookup_elem(&hosts, &key);
	if (!host)
		return false;
	real = ipv6 && host->real[1][0] ? host->real[1] : host->real[0];
	if (!(real[0] | real[3]))
		return false;
	__builtin_memcpy(destination_words(destination), real, sizeof(host->real[0]));
	return host_has_key(host, &key);
}

__noinline __u32 address_decide(__u32 slot, const struct destination *destination)
{
	struct chunk key[2] = { 0 };
	__u32 cursor;

	if (!destination)
		return 0;
	address_key(destination, key);
	cursor = matcher_feed(slot, matcher_feed(slot, matcher_start(slot, false), &key[0]),
			      &key[1]);
	return matcher_decide_port(slot, cursor, CLASS_CONNECT, destination->port,
				   destination->udp);
}

__noinline __u32 name_decide(__u32 slot, __u64 text, __u32 length,
			     const struct destination *destination)
{
	struct chunk key = { .length = 1, .bytes = { KEY_NAME } };
	__u32 cursor = matcher_feed(slot, matcher_start(slot, false), &key);

	if (!destination)
		return 0;
	for (__u32 at = 0; at < NAME_MAX_BYTES && at < length; at += CHUNK_BYTES)
		cursor = matcher_feed_text(slot, cursor, text + at, length - at);
	return matcher_decide_port(slot, cursor, CLASS_CONNECT, destination->port,
				   destination->udp);
}

/* The host name that counts in one layer, with that name's decision. */
struct naming {
	__u64 text;
	__u32 length;
	__u32 decision;
};

/* The naming starts zeroed. Returns -EAGAIN if the entry was replaced meanwhile. */
__noinline int host_judge(const struct session_entry *session, __u32 slot,
			  const struct destination *destination, struct naming *naming)
{
	struct host_key key;
	const struct host *host;
	__u32 best = 0;

	if (!session || !destination || !naming)
		return 0;
	host_key_fill(&key, session, destination);
	host = bpf_map_lookup_elem(&hosts, &key);
	if (!host)
		return 0;

	for (int i = 0; i < HOST_NAMES && host->names[i].length && best < 3; i++) {
		__u64 text = address_of(host->names[i].text);
		__u32 decision = name_decide(slot, text, host->names[i].length, destination);

		if (name_merit(decision) > best) {
			best = name_merit(decision);
			*naming = (struct naming){ text, host->names[i].length, decision };
		}
	}
	return host_has_key(host, &key) ? 0 : -EAGAIN;
}

__noinline int destination_judge_in(const struct session_entry *session, struct refusal *refusal,
				    __u64 layer)
{
	struct naming naming = { 0 };
	__u32 by_address = 0;
	int r = -EAGAIN;

	if (!refusal)
		return 0;
	for_rolled(int tries = 0; tries < 3 && r; tries++) {
		naming = (struct naming){ 0 };
		r = host_judge(session, TABLE_SLOT(layer), &refusal->destination, &naming);
	}
	if (r) {
		naming.decision = 0;
	} else if (!destination_is_placeholder(&refusal->destination)) {
		by_address = address_decide(TABLE_SLOT(layer), &refusal->destination);
		naming.decision = decision_with_name(by_address, naming.decision);
	}
	if (naming.length && !decision_allows(by_address) && !layer_watches(layer))
		refusal->flags |= REFUSAL_BY_NAME;
	if (layer_merge(refusal, layer, naming.decision) || !LAYER_NUMBER(layer)) {
		refusal->object = naming.text;
		refusal->text_length = naming.length;
	}
	return 0;
}

__noinline int destination_judge(const struct session_entry *session, struct refusal *refusal,
				 __u32 reach)
{
	if (!refusal)
		return false;
	refusal->kind = TARGET_DESTINATION;
	refusal->class = CLASS_CONNECT;
	refusal->decision = DECISION_FREE;
	refusal->flags &= ~REFUSAL_BY_NAME;
	if (destination_is_placeholder(&refusal->destination))
		destination_set_ipv4(&refusal->destination,
				     destination_words(&refusal->destination)[3]);
	for_each_layer_within(layer, session, reach)
		destination_judge_in(session, refusal, layer);
	return decision_allows(refusal->decision);
}

__noinline int destination_watch(const struct session_entry *session, struct refusal *refusal)
{
	__u64 name;
	__u32 length;

	if (!refusal || destination_is_probe(refusal))
		return 0;
	name = refusal->object;
	length = refusal->text_length;
	for_each_watcher(layer, session) {
		refusal->decision = DECISION_FREE;
		destination_judge_in(session, refusal, layer);
		report_watched(session, refusal);
	}
	refusal->object = name;
	refusal->text_length = length;
	return 0;
}

static __always_inline __u32 sent_name_decide(__u32 slot, const struct refusal *refusal)
{
	__u32 by_name =
		name_decide(slot, refusal->object, refusal->text_length, &refusal->destination);

	if (destination_is_placeholder(&refusal->destination))
		return by_name;
	return decision_with_name(address_decide(slot, &refusal->destination), by_name);
}

__noinline int sent_name_judge(const struct session_entry *session, struct refusal *refusal)
{
	if (!refusal)
		return false;
	refusal->decision = DECISION_FREE;
	for_each_layer(layer, session)
		layer_merge(refusal, layer, sent_name_decide(TABLE_SLOT(layer), refusal));
	return decision_allows(refusal->decision);
}

__noinline int sent_name_watch(const struct session_entry *session, struct refusal *refusal)
{
	if (!refusal)
		return 0;
	for_each_watcher(layer, session) {
		refusal->layer = LAYER_NUMBER(layer);
		refusal->decision = sent_name_decide(TABLE_SLOT(layer), refusal);
		report_watched(session, refusal);
	}
	return 0;
}

/* Judges the real address behind a placeholder. A rule for it wins, as after a real lookup. */
__noinline int destination_judge_real(const struct session_entry *session, struct refusal *refusal)
{
	if (!refusal)
		return false;
	refusal->decision = DECISION_FREE;
	for_each_layer(layer, session)
		layer_merge(
			refusal, layer,
			decision_with_name(address_decide(TABLE_SLOT(layer), &refusal->destination),
					   DECISION_FREE));
	return decision_allows(refusal->decision);
}

__noinline int destination_is_relayed(const struct session_entry *session,
				      const struct destination *destination)
{
	const struct envelope *envelope = session ? envelope_of(session) : NULL;
	struct naming naming = { 0 };
	__u32 slot;

	if (!envelope || !envelope->relay.port)
		return false;
	slot = TABLE_SLOT(layer_at(envelope, RELAY_LAYER));
	for_rolled(int tries = 0; tries < 3; tries++)
		if (host_judge(session, slot, destination, &naming) == 0)
			break;
	return decision_allows(naming.decision) ||
	       decision_allows(address_decide(slot, destination));
}

__noinline int socket_knows_client(const struct socket_state *state,
				   const struct destination *client)
{
	for (int i = 0; state && client && i < SOCKET_CLIENTS; i++)
		if (destination_equals(&state->clients[i], client))
			return true;
	return false;
}

/* A pass over the addresses of one family on every interface. */
struct local_search {
	__u64 devices; /* the head of their list */
	__u64 device;
	__u64 addresses; /* the head of the device's IPv6 list. IPv4 lists end in NULL. */
	__u64 address;
	__u32 wanted[4];
	__u32 ipv4;
	__u32 found;
};

static __always_inline void local_next_device(struct local_search *search)
{
	struct net_device *device = container_from(search->device, struct net_device, dev_list);
	struct inet6_dev *ipv6 = BPF_CORE_READ(device, ip6_ptr);

	search->addresses = search->address = 0;
	if (search->ipv4) {
		search->address = (__u64)BPF_CORE_READ(device, ip_ptr, ifa_list);
	} else if (ipv6) {
		search->addresses = (__u64)ipv6 + field_offset(struct inet6_dev, addr_list);
		search->address = kernel_read(__u64, search->addresses);
	}
}

__noinline int local_step(struct local_search *search)
{
	__u32 words[4] = { 0 };

	if (!search)
		return true;
	if (search->address == search->addresses) {
		search->device = kernel_read(__u64, search->device);
		if (!search->device || search->device == search->devices)
			return true;
		local_next_device(search);
	} else if (search->ipv4) {
		struct in_ifaddr *entry = (struct in_ifaddr *)search->address;

		search->found = BPF_CORE_READ(entry, ifa_local) == search->wanted[3];
		search->address = (__u64)BPF_CORE_READ(entry, ifa_next);
	} else {
		struct inet6_ifaddr *entry =
			container_from(search->address, struct inet6_ifaddr, if_list);

		bpf_core_read(words, sizeof(words), &entry->addr);
		search->found = !((words[0] ^ search->wanted[0]) | (words[1] ^ search->wanted[1]) |
				  (words[2] ^ search->wanted[2]) | (words[3] ^ search->wanted[3]));
		search->address = kernel_read(__u64, search->address);
	}
	return search->found;
}

static long local_callback(__u32 index, struct local_search *search)
{
	return loop_result(local_step(search));
}

__noinline int destination_is_local(__u64 sk, const struct destination *destination)
{
	struct net *net = BPF_CORE_READ((struct sock *)sk, __sk_common.skc_net.net);
	struct local_search search = { 0 };

	if (!destination)
		return false;
	search.device = search.devices = (__u64)net + field_offset(struct net, dev_base_head);
	search.ipv4 = destination_is_ipv4(destination);
	__builtin_memcpy(search.wanted, destination_words(destination), sizeof(search.wanted));
	if (!local_step(&search))
		bpf_loop(LOCAL_MAX_STEPS, local_callback, &search, 0);
	return search.found;
}
