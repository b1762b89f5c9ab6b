/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * An LSM program must not hold a call that will be free or will find no listener, but has no helper
 * to look one up. So it searches the kernel's hash table. inet.bpf.c still gives the verdict.
 */
#include "net/net.h"

#define SEARCH_MAX_STEPS (1U << 20)

struct listener_search {
	__u64 net;
	__u64 bucket; /* the next one */
	__u64 node;   /* odd at the end of a chain */
	__u64 found;
	__u32 buckets_left;
	struct destination wanted;
};

static __always_inline bool search_take(struct listener_search *search, struct sock *sk)
{
	const __u32 *wanted = destination_words(&search->wanted);
	struct destination bound = { 0 };
	const __u32 *words = destination_words(&bound);
	bool any;

	if (BPF_CORE_READ(sk, __sk_common.skc_family) == AF_INET6)
		bpf_core_read(bound.address, sizeof(bound.address),
			      &sk->__sk_common.skc_v6_rcv_saddr);
	else
		destination_set_ipv4(&bound, BPF_CORE_READ(sk, __sk_common.skc_rcv_saddr));
	any = !(words[0] | words[1] | words[3]) && (!words[2] || words[2] == wanted[2]);
	if (!any && ((words[0] ^ wanted[0]) | (words[1] ^ wanted[1]) | (words[2] ^ wanted[2]) |
		     (words[3] ^ wanted[3])))
		return false;
	search->found = (__u64)sk;
	return !any;
}

__noinline int listener_step(struct listener_search *search)
{
	struct sock *sk;

	if (!search)
		return true;
	if (!search->node || (search->node & 1)) {
		struct inet_listen_hashbucket *bucket = (void *)search->bucket;

		search->node = (__u64)BPF_CORE_READ(bucket, nulls_head.first);
		search->bucket += bpf_core_type_size(struct inet_listen_hashbucket);
		return !search->buckets_left--;
	}
	sk = container_from(search->node, struct sock, __sk_common.skc_node);
	search->node = kernel_read(__u64, search->node);
	return BPF_CORE_READ(sk, __sk_common.skc_num) == search->wanted.port &&
	       (__u64)BPF_CORE_READ(sk, __sk_common.skc_net.net) == search->net &&
	       search_take(search, sk);
}

static long listener_callback(__u32 index, struct listener_search *search)
{
	return loop_result(listener_step(search));
}

__noinline __u64 listener_guess(__u64 sk, const struct destination *destination)
{
	struct net *net = BPF_CORE_READ((struct sock *)sk, __sk_common.skc_net.net);
	struct inet_hashinfo *table = BPF_CORE_READ(net, ipv4.tcp_death_row.hashinfo);
	struct listener_search search = { .net = (__u64)net };

	if (!destination)
		return 0;
	search.bucket = (__u64)BPF_CORE_READ(table, lhash2);
	search.buckets_left = BPF_CORE_READ(table, lhash2_mask) + 1;
	search.wanted = *destination;
	if (!listener_step(&search))
		bpf_loop(SEARCH_MAX_STEPS, listener_callback, &search, 0);
	return search.found;
}
