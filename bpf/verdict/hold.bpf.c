/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finds the answer to an ask, or prepares to wait for one. */
#include "verdict/hold.h"

#include "core/role.h"

#define PF_EXITING 0x4
#define PF_IO_WORKER 0x10
#define PF_KTHREAD 0x200000

/* A "no" stays in force while its thread retries: in a loop, along PATH, or at another address. */
#define REFUSAL_LINGERS_NS 1000000000ULL

#define NO_ANSWER (-1)

__u64 hold_count;
const volatile bool holds_are_shared;

const __u64 empty_hold[sizeof(struct hold) / sizeof(__u64)] = { 0 };

__noinline __u64 call_hash(void)
{
	__u64 hash = hash_mix(hash_mix(hash_seed, call_number()), call_address());

	hash = hash_mix(hash_mix(hash, call_argument(0)), call_argument(1));
	return hash_mix(hash, call_argument(2)) | 1;
}

/* Whether the kernel would restart the call. io_uring would hand the error to the program. */
__noinline int call_can_restart(__u32 site)
{
	struct task_struct *task = (struct task_struct *)bpf_get_current_task();

	if (site >= SITE_LATE || !call_is_under_way() ||
	    (BPF_CORE_READ(task, flags) & (PF_EXITING | PF_IO_WORKER | PF_DUMPCORE | PF_KTHREAD)))
		return false;
	/* An exec maps its program after the old one is gone, and so cannot be restarted. */
	return site == SITE_MAP ? call_is_mapping() : !call_is_io_uring();
}

/*
 * Returns the answer's reason, or NO_ANSWER. Retrying a call does not use up its approvals. The
 * refusal of a vetted change does not linger, as the same call may bring other contents next.
 */
__noinline int answer_take(const struct answer_key *wanted, __u64 call, __u32 site, __u32 retried,
			   __u32 is_change)
{
	struct answer_key key = wanted ? *wanted : (struct answer_key){ 0 };
	struct answer_entry *answer = bpf_map_lookup_elem(&answers, &key);
	__u64 now = bpf_ktime_get_boot_ns();
	__u32 bit = 1U << (site & 31), used;

	if (!answer || now >= answer->expires || (answer->call && answer->call != call))
		return NO_ANSWER;
	/* An approval is bound to its call instead, since an exec may change the thread's id. */
	if (key.task && !answer->call && answer->tid != (__u32)bpf_get_current_pid_tgid())
		return NO_ANSWER;
	used = __sync_fetch_and_or(&answer->used, bit);
	if (answer->reason != REASON_POLICY) {
		if (key.task)
			answer->expires = is_change ? now : now + REFUSAL_LINGERS_NS;
		return answer->reason;
	}
	/* SITE_MAP may pass many times, because a program has any number of segments. */
	return !(used & bit) || retried || site == SITE_MAP ? REASON_POLICY : NO_ANSWER;
}

__noinline int hold_decide(const struct session_entry *session, struct refusal *refusal, __u32 site)
{
	const struct envelope *envelope = session ? envelope_of(session) : NULL;
	struct answer_key key;
	struct hold *hold;
	__u64 call, digest, now;
	__u32 is_change;
	int reason;

	if (!envelope || !refusal)
		return -EACCES;
	is_change = refusal->layer == VET_LAYER;
	if (DECISION_VERDICT(refusal->decision) != VERDICT_ASK ||
	    refusal->reason != REASON_POLICY ||
	    !(is_change | envelope->asking | envelope->has_answers))
		return -EACCES;
	hold = hold_ensure();
	if (!hold || (is_change && envelope->stalled)) {
		refusal->reason = REASON_CANNOT_WAIT;
		return -EACCES;
	}

	/* The time is read first, so that cordond can tell an ask that just missed its answer. */
	now = bpf_ktime_get_boot_ns();
	call = call_hash();
	if (hold->ask.call != call || hold->thaws != envelope->thaws)
		hold->sent = hold->ask.since = 0;
	if (refusal->layer == AGENT_LAYER)
		refusal->numbers[5] = bpf_get_current_pid_tgid() >> 32;
	/* The top bit differs for vetting, so that an approved write must still be vetted. */
	digest = digest_refusal(&hold->digest, envelope, refusal) ^ (__u64)is_change << 63;
	key = (struct answer_key){ session->id, digest_with_operation(digest, refusal->operation),
				   bpf_get_current_task() };
	reason = answer_take(&key, call, site, hold->sent && hold->ask.digest != digest, is_change);
	if (reason == REASON_POLICY)
		hold->ask.follows = key.digest;
	key.task = 0;
	if (reason == NO_ANSWER)
		reason = answer_take(&key, call, site, false, is_change);
	key.digest = digest;
	if (reason == NO_ANSWER)
		reason = answer_take(&key, call, site, false, is_change);
	if (reason == REASON_POLICY && refusal->layer == AGENT_LAYER)
		role_promote(session);
	if (reason == REASON_POLICY)
		return 0;
	if (reason != NO_ANSWER) {
		refusal->reason = reason;
		return -EACCES;
	}
	if (!(is_change | envelope->asking) || (refusal->flags & REFUSAL_QUIET))
		return -EACCES;
	if (!call_can_restart(site)) {
		refusal->reason = REASON_CANNOT_WAIT;
		hold->ask = (struct ask){ .digest = digest, .since = now };
		hold->armed = SITE_NONE;
		return HOLD_IMPOSSIBLE;
	}

	if (hold->ask.digest != digest || !hold->ask.since) {
		hold->sent = false;
		hold->ask.since = now;
	}
	hold->refusal = *refusal;
	hold->ask.digest = digest;
	hold->ask.call = call;
	hold->ask.task = bpf_get_current_task();
	hold->ask.tid = BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), pid);
	hold->thaws = envelope->thaws;
	hold->armed = site;
	return HOLD_ARMED;
}

SEC("lsm/task_free")
int BPF_PROG(cordon_task_free, struct task_struct *task)
{
	__u64 key = address_of(task);
	const struct hold *hold = bpf_map_lookup_elem(&holds, &key);

	role_drop(key);
	if (!hold)
		return 0;
	if (hold->counted == HOLD_COUNTED)
		__sync_fetch_and_add(&hold_count, -1);
	bpf_map_delete_elem(&holds, &key);
	return 0;
}
