/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The name check. An address can serve many sites, and a proxy all of them. So where a host name
 * has opened a connection, or it leads to a proxy, each host that its flow names is judged too.
 *
 * The verdict is given on the packets, whose bytes the session can no longer change. A send is also
 * looked at beforehand, because only a call can fail cleanly, or wait for an answer.
 */
#pragma once

#include "net/net.h"
#include "shared/flow.h"

enum flow_peer {
	PEER_UNCHECKED,
	PEER_SERVER,
	PEER_PROXY, /* the relay as a proxy, or an allowed address on the port of the real one */
	PEER_RELAY, /* it goes by the names alone, whatever address the client has dialled */
};

/* A flow, with the judgement of its latest name. */
struct flow_reading {
	struct flow flow;
	struct refusal refusal;
	struct destination far_end; /* the peer, or the end of its tunnel */
	struct destination target;  /* the same, or what this request's first line has named */
	__u64 other_spelling; /* the hash of the peer's name with or without a search domain */
	__u16 peer;
	__u16 has_tunnel;
	__u32 result;
};

struct flow_check {
	struct flow_reading reading;
	struct destination dialled;
	__u32 next;	/* the sequence number of the first byte that has not been read */
	__u64 session;	/* the id */
	__u64 approved; /* the hash of a name and port that a person has let through once */
	__u64 cut_at;	/* when cordond was last told to reset the connection, or 0 */
	__u32 has_started;
	__u32 role; /* of the process that has connected */
};

MAP(BPF_MAP_TYPE_SK_STORAGE, int, struct flow_check, 0, BPF_F_NO_PREALLOC)
flow_checks __weak SEC(".maps");

/* The refusal has been judged, and lets the connection through. */
__u32 flow_peer_of(const struct session_entry *session, const struct refusal *refusal,
		   __u64 network_namespace);
/* The check starts zeroed. There is no refusal for the relay as a proxy. */
int flow_check_start(struct flow_check *check, const struct session_entry *session,
		     const struct refusal *refusal, __u32 peer, __u32 approved);

/* flow_take() and flow_skip() as global functions. The first leaves its result in the reading. */
int flow_read(struct flow_reading *reading, __u32 byte);
__u32 flow_pass(struct flow_reading *reading, __u32 available);
/* Makes the reading's refusal of its latest result, ready for sent_name_judge(). */
int flow_aim(struct flow_reading *reading);
/* Whether the refusal, which has been judged, lets the flow go on. */
int flow_accept(struct flow_reading *reading, __u64 approved);
/* Like an answer, the hash covers the name and the port, or with no name the address. */
__u64 flow_hash_of(const struct refusal *refusal, __u32 length);
#define flow_name_hash(refusal) flow_hash_of(refusal, (refusal)->text_length)

enum segment_verdict {
	SEGMENT_DROP,
	SEGMENT_PASS,
	SEGMENT_REFUSE, /* it is the first that may not leave */
};

__u32 segment_read(struct __sk_buff *skb, struct flow_check *check);
/* Records a refusal, or after one has cordond reset the connection again. */
int segment_cut(struct __sk_buff *skb, struct flow_check *check, __u32 verdict);
/* Judges the first host that a send from this user memory would name. Returns a hook's result. */
int send_check(const struct session_entry *session, struct flow_check *check, __u64 message);

static __always_inline bool flow_is_unnamed(const struct flow_reading *reading)
{
	const struct flow_name *name = &reading->flow.name;

	return reading->result == FLOW_UNREADABLE ||
	       !(name->length | name->separators | name->has_gap);
}

/* Turns the refusal of a flow that gave no name into one of the host that it was sent to. */
static __always_inline void flow_blame(const struct session_entry *session, struct refusal *refusal,
				       const struct destination *dialled)
{
	*refusal = (struct refusal){ .operation = OP_NAME };
	refusal->destination = *dialled;
	destination_judge(session, refusal, SESSION_MAX_DEPTH);
	refusal->decision = refusal->layer = 0;
	refusal->reason = REASON_NO_NAME;
}
