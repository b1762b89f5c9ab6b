/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Gives the name check (flow.h) the bytes of each TCP segment that leaves, once and in order. */
#include "net/flow.h"
#include "net/packet.h"

#define TCP_FIN 0x01
#define TCP_SYN 0x02
#define TCP_URG 0x20
#define SEGMENT_MAX_STEPS (1U << 20)
/* TCP keeps trying to send, and each try may remind cordond. */
#define CUT_REMINDER_NS 100000000

struct tcp_head {
	__be16 ports[2];
	__be32 sequence;
	__be32 acknowledged;
	__u8 words; /* in the high half */
	__u8 flags;
};

struct segment {
	__u32 offset; /* of the next byte to read, in the packet */
	__u32 end;
	__u32 is_shared;
	__u32 is_refused;
};

__noinline int segment_step(struct __sk_buff *skb, struct flow_check *check,
			    struct segment *segment)
{
	struct flow_reading *reading;
	__u8 byte = 0;

	if (!check || !segment)
		return true;
	reading = &check->reading;
	segment->offset += flow_pass(reading, segment->end - segment->offset);
	if (segment->offset >= segment->end || reading->flow.phase == FLOW_OVER)
		return true;
	/* A body's last byte only has to be counted. */
	if (reading->flow.phase != FLOW_BODY &&
	    (segment->is_shared || bpf_skb_load_bytes(skb, segment->offset, &byte, 1)))
		reading->result = FLOW_UNREADABLE;
	else
		flow_read(reading, byte);
	segment->offset++;
	if (reading->result == FLOW_MORE)
		return false;

	flow_aim(reading);
	sent_name_judge(session_find_as(check->session, check->role), &reading->refusal);
	if (reading->result == FLOW_UNREADABLE)
		reading->flow.phase = FLOW_OVER;
	segment->is_refused = !flow_accept(reading, check->approved);
	return segment->is_refused;
}

struct segment_loop {
	struct __sk_buff *skb;
	struct flow_check *check;
	struct segment *segment;
};

static long segment_callback(__u32 index, struct segment_loop *loop)
{
	return loop_result(segment_step(loop->skb, loop->check, loop->segment));
}

/*
 * The receiver takes an urgent byte out of the flow, and so would read another than this does. Some
 * servers take the end of the flow for the end of a line.
 */
__noinline __u32 segment_conclude(struct flow_check *check, const struct segment *segment,
				  __u32 flags)
{
	if (!check || !segment || segment->is_refused)
		return SEGMENT_REFUSE;
	if (!(flags & TCP_URG) && !((flags & TCP_FIN) && flow_is_naming(&check->reading.flow)))
		return SEGMENT_PASS;
	check->reading.result = FLOW_UNREADABLE;
	return SEGMENT_REFUSE;
}

__noinline __u32 segment_read(struct __sk_buff *skb, struct flow_check *check)
{
	__u32 start = packet_header_bytes(skb), length;
	struct segment segment = { 0 };
	struct segment_loop loop = { skb, check, &segment };
	struct tcp_head head;
	__s32 known;

	if (!check || bpf_skb_load_bytes(skb, start, &head, sizeof(head)))
		return SEGMENT_DROP;
	start += (head.words >> 4) * 4;
	length = skb->len - start;
	if ((head.flags & TCP_SYN) && !check->has_started) {
		check->next = bpf_ntohl(head.sequence) + 1;
		check->has_started = true;
	}
	/* A reset has no data, and must get through. */
	if (!length && !(head.flags & (TCP_URG | TCP_FIN)))
		return SEGMENT_PASS;
	if (check->cut_at)
		return SEGMENT_DROP;

	/* TCP sends a dropped segment again, so one that comes too early can wait. */
	known = check->next - bpf_ntohl(head.sequence) - !!(head.flags & TCP_SYN);
	if (known < 0)
		return SEGMENT_DROP;
	if ((__u32)known < length) {
		segment.offset = start + known;
		segment.end = skb->len;
		segment.is_shared = packet_is_shared(skb);
		check->next += length - known;
		bpf_loop(SEGMENT_MAX_STEPS, segment_callback, &loop, 0);
	}
	return segment_conclude(check, &segment, head.flags);
}

__noinline int segment_announce(struct __sk_buff *skb, const struct session_entry *session)
{
	struct packet packet = { 0 };

	return packet_read(skb, &packet) && report_cut(session, &packet.source, &packet.target,
						       bpf_get_socket_cookie(skb), skb->ifindex);
}

__noinline int segment_cut(struct __sk_buff *skb, struct flow_check *check, __u32 verdict)
{
	const struct session_entry *session;
	__u64 now = bpf_ktime_get_ns();

	if (!check || (verdict != SEGMENT_REFUSE &&
		       (!check->cut_at || now - check->cut_at < CUT_REMINDER_NS)))
		return 0;
	check->cut_at = now;
	session = session_find_as(check->session, check->role);
	if (verdict == SEGMENT_REFUSE) {
		if (flow_is_unnamed(&check->reading))
			flow_blame(session, &check->reading.refusal, &check->dialled);
		check->reading.refusal.flags |= REFUSAL_NO_ACTOR;
		report(session, &check->reading.refusal);
	}
	return segment_announce(skb, session);
}
