/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a program can do to the thread that runs it, while its call waits. */
#pragma once

#include "core/arch.h"

#define MAX_TURNS (1U << 23)

/* The kernel's _TIF_SIGPENDING, which has moved and is not in BTF. The loader measures it. */
extern __u64 signal_pending_flag;

static __always_inline __u64 thread_flags(void)
{
	return BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), thread_info.flags);
}

static __always_inline bool signal_is_pending(void)
{
	return thread_flags() & signal_pending_flag;
}

/* Reading the caller's stack this way lets other tasks have the CPU. It may sleep. */
static __always_inline void thread_yield(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	char byte;

	bpf_copy_from_user_task(&byte, 1, (const void *)call_stack(), task, 0);
}

/*
 * Flags the thread as having a signal, so that ERESTARTNOINTR restarts its call. Returns whether
 * that worked. The only visible effect is that a SIGCONT handler runs.
 */
int thread_interrupt(void);
/* Whether the program, or its tracer, would see thread_interrupt(). */
int thread_notices_interrupt(void);
