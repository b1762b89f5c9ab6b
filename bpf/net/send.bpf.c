/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Looks at a send before it is queued, for the name check (flow.h). Another thread could change the
 * bytes afterwards, and many sends cannot be read here. Nothing depends on that: what this lets
 * pass is judged again as it leaves.
 */
#include "net/flow.h"

#define SEND_MAX_STEPS 4096

/* Each thread has its own, so that the name that a person approves is the one that passes. */
MAP(BPF_MAP_TYPE_TASK_STORAGE, int, struct flow_reading, 0, BPF_F_NO_PREALLOC)
send_readings __weak SEC(".maps");

struct send {
	__u64 at;
	__u64 left;
};

__noinline int send_step(struct flow_reading *reading, struct send *send)
{
	__u32 passed;
	__u8 byte;

	if (!reading || !send)
		return true;
	passed = flow_pass(reading, send->left);
	send->at += passed;
	send->left -= passed;
	if (!send->left-- || bpf_probe_read_user(&byte, 1, (const void *)send->at++))
		return true;
	flow_read(reading, byte);
	return reading->result != FLOW_MORE || reading->flow.phase == FLOW_OVER;
}

struct send_loop {
	struct flow_reading *reading;
	struct send *send;
};

static long send_callback(__u32 index, struct send_loop *loop)
{
	return loop_result(send_step(loop->reading, loop->send));
}

/* Reads the first buffer of a message up to its first result. */
__noinline int send_read(struct flow_reading *reading, __u64 message)
{
	struct msghdr *header = (struct msghdr *)message;
	__u32 type = BPF_CORE_READ(header, msg_iter.iter_type);
	struct send send = { (__u64)BPF_CORE_READ(header, msg_iter.ubuf),
			     BPF_CORE_READ(header, msg_iter.count) };
	struct send_loop loop = { reading, &send };

	if (type == bpf_core_enum_value(enum iter_type, ITER_IOVEC)) {
		struct iovec *first = (struct iovec *)send.at;

		send.left = BPF_CORE_READ(first, iov_len);
		send.at = (__u64)BPF_CORE_READ(first, iov_base);
	} else if (type != bpf_core_enum_value(enum iter_type, ITER_UBUF)) {
		return 0;
	}
	bpf_loop(SEND_MAX_STEPS, send_callback, &loop, 0);
	return 0;
}

__noinline int send_check(const struct session_entry *session, struct flow_check *check,
			  __u64 message)
{
	struct flow_reading *reading = bpf_task_storage_get(
		&send_readings, bpf_get_current_task_btf(), NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
	struct refusal *refusal;
	int r;

	if (!reading || !check)
		return 0;
	bpf_probe_read_kernel(reading, sizeof(*reading), &check->reading);
	reading->result = FLOW_MORE;
	if (reading->flow.phase == FLOW_START)
		send_read(reading, message);
	if (reading->result == FLOW_MORE)
		return 0;

	refusal = &reading->refusal;
	flow_aim(reading);
	sent_name_judge(session, refusal);
	if (flow_accept(reading, check->approved))
		return flow_is_unnamed(reading) ? 0 : sent_name_watch(session, refusal);
	if (flow_is_unnamed(reading))
		flow_blame(session, refusal, &check->dialled);
	r = hold_or_refuse(session, refusal, SITE_BUSY);
	if (r == 0)
		check->approved = flow_name_hash(refusal);
	return r;
}
