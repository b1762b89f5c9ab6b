/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Keeps an armed call in the kernel until cordond has parked its thread or passed its change. */
#include "core/thread.h"
#include "verdict/vet.h"

/* Sends the ask, once, if the ring has room. Returns false after PARK_DEADLINE_NS. */
static __always_inline bool hold_announce(const struct session_entry *session, struct hold *hold)
{
	if (!hold->sent)
		hold->sent = report_ask(session, &hold->refusal, hold);
	return bpf_ktime_get_boot_ns() - hold->ask.since < PARK_DEADLINE_NS;
}

/* After a timeout, later calls fail at once, until cordond reads this refusal and resets that. */
static __always_inline int hold_give_up(const struct session_entry *session, struct hold *hold)
{
	struct envelope *envelope = session ? envelope_of(session) : NULL;

	if (!envelope)
		return -EACCES;
	if (bpf_ktime_get_boot_ns() - hold->ask.since >= PARK_DEADLINE_NS) {
		envelope->asking = false;
		envelope->stalled = true;
	}
	hold->sent = hold->ask.since = 0;
	hold->refusal.reason = REASON_CANNOT_WAIT;
	report(session, &hold->refusal);
	return -EACCES;
}

__noinline int hold_sleep_step(const struct session_entry *session, struct hold *hold)
{
	if (!hold || !hold_announce(session, hold) || signal_is_pending() ||
	    (hold->refusal.layer == VET_LAYER && vet_take_passes(hold)))
		return true;
	thread_yield();
	return false;
}

struct sleep_loop {
	const struct session_entry *session;
	struct hold *hold;
};

static long sleep_callback(__u32 index, struct sleep_loop *loop)
{
	return loop_result(hold_sleep_step(loop->session, loop->hold));
}

/* With no signal pending, the kernel would hand ERESTARTNOINTR to the program. */
__noinline int hold_sleep(const struct session_entry *session, struct hold *hold)
{
	struct sleep_loop loop = { session, hold };

	if (!hold)
		return -EACCES;
	hold->armed = SITE_NONE;
	bpf_loop(MAX_TURNS, sleep_callback, &loop, 0);
	/* Vetting is the last step of judging a call, so one that passes need not start again. */
	if (hold->refusal.layer == VET_LAYER && !hold->ask.since)
		return 0;
	return signal_is_pending() ? -ERESTARTNOINTR : hold_give_up(session, hold);
}

/* The call is restarted again and again, until its thread is parked. */
__noinline int hold_signal_self(const struct session_entry *session, struct hold *hold)
{
	if (!hold)
		return -EACCES;
	hold->armed = SITE_NONE;
	if (hold_announce(session, hold))
		thread_interrupt();
	return signal_is_pending() ? -ERESTARTNOINTR : hold_give_up(session, hold);
}
