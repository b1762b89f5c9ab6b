/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Reads the headers of a packet in a cgroup_skb program. */
#pragma once

#include "net/net.h"

#define ETH_P_IP 0x0800
#define IPV4_BARE_HEADER 0x45
#define IPV6_HOP_OPTIONS 0
#define IPV6_ROUTING 43
#define IPV6_DESTINATION_OPTIONS 60
/* SKBFL_SHARED_FRAG, which sendfile(), splice() and MSG_ZEROCOPY set. */
#define PACKET_SHARES_PAGES (1U << 1)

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

/* This is for a packet with no options. */
static __always_inline __u32 packet_header_bytes(const struct __sk_buff *skb)
{
	return skb->protocol == bpf_htons(ETH_P_IP) ? 20 : 40;
}

static __always_inline struct skb_shared_info *packet_shared_info(struct __sk_buff *skb)
{
	struct sk_buff *real = (struct sk_buff *)address_of(skb);

	return (void *)BPF_CORE_READ(real, head) + BPF_CORE_READ(real, end);
}

/* Whether the sender can still change the packet's data. */
static __always_inline bool packet_is_shared(struct __sk_buff *skb)
{
	struct skb_shared_info *info = packet_shared_info(skb);

	return BPF_CORE_READ(info, flags) & PACKET_SHARES_PAGES;
}
