/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Holds a call that meets an ask. No hook may wait for a person, so the call is restarted instead:
 *
 * 1. The kernel tells cordond which thread asks for what.
 * 2. cordond parks that thread in a frozen cgroup, which makes it look as if it had a signal.
 * 3. The hook sees that, and returns ERESTARTNOINTR. The thread freezes on its way out.
 * 4. cordond stores the answer and thaws the thread, whose call is then judged from the start.
 *
 * The programs that judge rely on RCU, and cannot sleep through step 2. They arm the thread's hold
 * and let the call go on to a program that can sleep, before the call has had any effect.
 */
#pragma once

#include "core/layer.h"
#include "verdict/digest.h"
#include "verdict/report.h"

/* The hook at which a call is judged. An approval passes each site once. */
enum site {
	SITE_NONE,
	/* After these, a sleepable program in hooks/wait.bpf.c runs. */
	SITE_OPEN,
	SITE_CREATE,
	SITE_SYMLINK,
	SITE_UNLINK,
	SITE_RMDIR,
	SITE_RENAME,
	SITE_SETATTR,
	SITE_XATTR, /* only undo waits there */
	SITE_EXEC,
	SITE_CONNECT,
	SITE_COMMAND, /* its own program can sleep */
	/* After these, no sleepable program runs, so the thread signals itself. */
	SITE_BUSY,
	SITE_MAP,
	/* From these, the call cannot be restarted. */
	SITE_LATE,
	SITE_INET,
	SITE_RECEIVE, /* its own program can sleep, but only undo waits there */
};

/* Each live thread that has met an ask has a hold, which only that thread touches. */
struct hold {
	struct refusal refusal;
	struct ask ask;
	__u32 armed; /* an enum site */
	__u32 sent;
	__u32 thaws;   /* the envelope's thaws when the ask was sent */
	__u32 counted; /* HOLD_COUNTED if this load of the programs has counted it */
	struct digest digest;
	struct change_names change;
	__u64 source; /* the dentry of the change's old name, or 0 */
};

/* This is not task storage, which Linux 6.1 may fail to find, letting an armed call through. */
MAP(BPF_MAP_TYPE_HASH, __u64, struct hold, 32768, BPF_F_NO_PREALLOC) holds __weak SEC(".maps");

/* An upper bound on the holds that this load of the programs uses. At 0, none is armed. */
extern __u64 hold_count;
/* Whether older programs have used the same map, and so may have armed a hold uncounted. */
extern const volatile bool holds_are_shared;

static __always_inline struct hold *hold_current(void)
{
	__u64 task = bpf_get_current_task();

	return bpf_map_lookup_elem(&holds, &task);
}

/* Like hold_current(), but mostly without a lookup, and so perhaps NULL if none is armed. */
static __always_inline struct hold *hold_if_armed(void)
{
	return hold_count || holds_are_shared ? hold_current() : NULL;
}

/* An earlier call may have failed between the hook that armed and the one that waits. */
static __always_inline void hold_disarm(void)
{
	struct hold *hold = hold_if_armed();

	if (hold)
		hold->armed = hold->ask.follows = 0;
}

#define HOLD_COUNTED ((__u32)hash_seed | 1)

extern const __u64 empty_hold[sizeof(struct hold) / sizeof(__u64)];

static __always_inline struct hold *hold_ensure(void)
{
	__u64 task = bpf_get_current_task();
	struct hold *hold;

	if (!bpf_map_lookup_elem(&holds, &task))
		bpf_map_update_elem(&holds, &task, empty_hold, BPF_NOEXIST);
	hold = bpf_map_lookup_elem(&holds, &task);
	/* The hold may date from the programs before an upgrade. */
	if (hold && hold->counted != HOLD_COUNTED) {
		hold->counted = HOLD_COUNTED;
		__sync_fetch_and_add(&hold_count, 1);
	}
	return hold;
}

#define HOLD_IMPOSSIBLE (-EAGAIN) /* the call meets an ask, but cannot be restarted */

int call_can_restart(__u32 site);

/* Returns 0 if an answer passes the call, HOLD_ARMED, HOLD_IMPOSSIBLE or -EACCES. */
int hold_decide(const struct session_entry *session, struct refusal *refusal, __u32 site);

/*
 * Ends the judging of a call that the policy does not allow. Returns 0 if an answer passes it,
 * HOLD_ARMED, or -EACCES once it is reported. Any program may call this.
 */
static __always_inline int hold_arm(const struct session_entry *session, struct refusal *refusal,
				    __u32 site)
{
	int r = hold_decide(session, refusal, site);
	const struct hold *hold;

	if (r == 0 || r == HOLD_ARMED)
		return r;
	/* The call fails, but an approval lets a retry pass. */
	if (report(session, refusal) && r == HOLD_IMPOSSIBLE && (hold = hold_current()))
		report_ask(session, refusal, hold);
	return -EACCES;
}

/* Call one after HOLD_ARMED. It returns -ERESTARTNOINTR, -EACCES, or 0 if vetting passed. */
int hold_sleep(const struct session_entry *session, struct hold *hold);
int hold_signal_self(const struct session_entry *session, struct hold *hold);

/* hold_arm() for an LSM program, which must pass the result through hook_result(). */
static __always_inline int hold_or_refuse(const struct session_entry *session,
					  struct refusal *refusal, __u32 site)
{
	int r = hold_arm(session, refusal, site);

	return r == HOLD_ARMED && site >= SITE_BUSY ? hold_signal_self(session, hold_current()) : r;
}
