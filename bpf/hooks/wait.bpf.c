/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * These programs keep a call in the kernel for a moment. An armed call waits until cordond parks
 * its thread or passes its change. The open of a marked file waits until the mark is gone.
 */
#include "verdict/vet.h"

#define SIGCONT 18
#define SIGSTOP 19

#define MAX_TURNS (1U << 23)

/* The kernel's _TIF_SIGPENDING, which has moved and is not in BTF. The loader measures it. */
__u64 signal_pending_flag;

static __always_inline __u64 thread_flags(void)
{
	return BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), thread_info.flags);
}

static __always_inline bool signal_is_pending(void)
{
	return thread_flags() & signal_pending_flag;
}

/* The loader runs this program, and never attaches it. */
SEC("syscall")
int cordon_measure_signal(struct signal_measurement *measurement)
{
	__u64 before = thread_flags();

	if (bpf_send_signal_thread(measurement->signal) == 0)
		measurement->flags_raised = thread_flags() & ~before;
	return 0;
}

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

/* Reading the caller's stack this way lets other tasks have the CPU. */
static __always_inline void thread_yield(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct pt_regs___x86 *regs = call_registers();
	char byte;

	bpf_copy_from_user_task(&byte, 1, (const void *)BPF_CORE_READ(regs, sp), task, 0);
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
	return hold_sleep_step(loop->session, loop->hold) != 0;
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

/* Under a spin lock a signal is sent by irq_work, and the next gets EBUSY until that has run. */
static long continue_callback(__u32 index, void *unused)
{
	return bpf_send_signal_thread(SIGCONT) != -EBUSY;
}

/*
 * SIGCONT cancels the SIGSTOP but leaves the thread flagged as having a signal, so the call is
 * restarted until the thread is parked. The only visible effect is that a SIGCONT handler runs.
 */
__noinline int hold_signal_self(const struct session_entry *session, struct hold *hold)
{
	if (!hold)
		return -EACCES;
	hold->armed = SITE_NONE;
	if (hold_announce(session, hold) && !signal_is_pending() &&
	    bpf_send_signal_thread(SIGSTOP) == 0)
		bpf_loop(MAX_TURNS, continue_callback, NULL, 0);
	return signal_is_pending() ? -ERESTARTNOINTR : hold_give_up(session, hold);
}

static __always_inline int wait_if_armed(enum site site)
{
	const struct session_entry *session = session_current();
	struct hold *hold = session ? hold_current() : NULL;

	return hold && hold->armed == site ? hook_result(hold_sleep(session, hold)) : 0;
}

static __noinline int wait_at(enum site site)
{
	return wait_if_armed(site);
}

__noinline int mark_wait_step(__u64 dentry)
{
	if (mark_bars(dentry) != MARK_WAITS || signal_is_pending())
		return true;
	thread_yield();
	return false;
}

static long mark_wait_callback(__u32 index, const __u64 *dentry)
{
	return mark_wait_step(*dentry) != 0;
}

/* Writers wait too, or undoing the change would lose their data. A new file is vetted anew. */
static __always_inline int wait_for_mark(struct file *file)
{
	__u64 dentry = address_of(file->f_path.dentry);
	int bar;

	if ((file->f_mode & (FMODE_READ | FMODE_CREATED)) == FMODE_CREATED ||
	    !mark_may_bar(file->f_path.dentry))
		return 0;
	bar = mark_bars(dentry);
	if (bar == MARK_WAITS) {
		bpf_loop(MAX_TURNS, mark_wait_callback, &dentry, 0);
		bar = mark_bars(dentry);
	}
	if (bar == MARK_WAITS && signal_is_pending() && call_can_restart(SITE_OPEN))
		return -ERESTARTNOINTR;
	return mark_result(bar);
}

static __noinline int wait_to_open(struct file *file)
{
	int r = (hold_count ? wait_if_armed(SITE_OPEN) : 0) ?: wait_for_mark(file);

	if (r == 0 && (file->f_mode & mark_summary.own_modes))
		own_check_writer(address_of(file->f_inode));
	return r == -ESTALE ? -ESTALE : hook_result(r);
}

/* Where a program below shares its hook with the one that arms, the loader makes it run second. */
SEC("lsm.s/file_open")
int BPF_PROG(cordon_wait_open, struct file *file)
{
	/*
	 * Every open on the machine comes by here. Only a program on the hook that armed may trust
	 * hold_count. Before a later hook, an upgrade could load programs whose count is 0.
	 */
	if (hold_count | mark_summary.any | (file->f_mode & mark_summary.own_modes))
		return wait_to_open(file);
	return 0;
}

SEC("lsm.s/inode_create")
int BPF_PROG(cordon_wait_create)
{
	return wait_at(SITE_CREATE);
}

SEC("lsm.s/inode_symlink")
int BPF_PROG(cordon_wait_symlink)
{
	return wait_at(SITE_SYMLINK);
}

SEC("lsm.s/inode_unlink")
int BPF_PROG(cordon_wait_unlink)
{
	return wait_at(SITE_UNLINK);
}

SEC("lsm.s/inode_rmdir")
int BPF_PROG(cordon_wait_rmdir)
{
	return wait_at(SITE_RMDIR);
}

SEC("lsm.s/inode_rename")
int BPF_PROG(cordon_wait_rename)
{
	return wait_at(SITE_RENAME);
}

SEC("lsm.s/inode_setattr")
int BPF_PROG(cordon_wait_setattr)
{
	return wait_at(SITE_SETATTR);
}

SEC("lsm.s/bprm_check_security")
int BPF_PROG(cordon_wait_exec)
{
	return wait_at(SITE_EXEC);
}

SEC("lsm.s/socket_connect")
int BPF_PROG(cordon_wait_connect)
{
	return wait_at(SITE_CONNECT);
}
