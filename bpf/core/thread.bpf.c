/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#include "core/thread.h"

#include "shared/abi.h"

#define SIGCONT 18
#define SIGSTOP 19
#define SIG_IGN 1

__u64 signal_pending_flag;

/* The loader runs this program, and never attaches it. */
SEC("syscall")
int cordon_measure_signal(struct signal_measurement *measurement)
{
	__u64 before = thread_flags();

	if (bpf_send_signal_thread(measurement->signal) == 0)
		measurement->flags_raised = thread_flags() & ~before;
	return 0;
}

/* Under a spin lock a signal is sent by irq_work, and the next gets EBUSY until that has run. */
static long continue_callback(__u32 index, void *unused)
{
	return bpf_send_signal_thread(SIGCONT) != -EBUSY;
}

/* SIGCONT cancels the SIGSTOP, but leaves the flag. */
__noinline int thread_interrupt(void)
{
	if (!signal_is_pending() && bpf_send_signal_thread(SIGSTOP) == 0)
		bpf_loop(MAX_TURNS, continue_callback, NULL, 0);
	return signal_is_pending();
}

__noinline int thread_notices_interrupt(void)
{
	struct task_struct *task = (struct task_struct *)bpf_get_current_task();

	return (__u64)BPF_CORE_READ(task, sighand, action[SIGCONT - 1].sa.sa_handler) > SIG_IGN ||
	       (BPF_CORE_READ(task, blocked.sig[0]) >> (SIGCONT - 1) & 1) ||
	       BPF_CORE_READ(task, ptrace);
}
