/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* core/arch.h for x86-64. Any process can call in each of three ABIs: its own, i386 and x32. */
#pragma once

struct pt_regs___x86 {
	unsigned long ax;
	unsigned long cx;
	unsigned long dx;
	unsigned long si;
	unsigned long di;
	unsigned long orig_ax;
	unsigned long ip;
	unsigned long sp;
} __attribute__((preserve_access_index));

#define call_register(name) BPF_CORE_READ((struct pt_regs___x86 *)call_registers(), name)

#define SYS_MMAP 9
#define SYS_MPROTECT 10
#define SYS_IOCTL 16
#define SYS_EXECVE 59
#define SYS_EXECVEAT 322
#define I386_EXECVE 11
#define I386_IOCTL 54
#define I386_EXECVEAT 358
#define X32 0x40000000 /* set in the number of a call in that ABI */
#define X32_IOCTL (X32 | 514)
#define X32_EXECVE (X32 | 520)
#define X32_EXECVEAT (X32 | 545)

/* The processor keeps that order by itself, so only the compiler has to be told. */
#define fence() barrier_all()

/* Halfway through, an exec changes its number to that of execve() in the new ABI. */
static __always_inline __u32 call_number(void)
{
	__u32 number = call_register(orig_ax);

	if (number == I386_EXECVE || number == SYS_EXECVEAT || number == I386_EXECVEAT ||
	    number == X32_EXECVE || number == X32_EXECVEAT)
		return SYS_EXECVE;
	return number;
}

static __always_inline __u64 call_address(void)
{
	return call_register(ip);
}

static __always_inline __u64 call_argument(int index)
{
	return index == 0 ? call_register(di) : index == 1 ? call_register(si) : call_register(dx);
}

static __always_inline __u64 call_stack(void)
{
	return call_register(sp);
}

/* During a system call, ax holds -ENOSYS until there is a result. */
static __always_inline bool call_is_under_way(void)
{
	return call_register(ax) == (__u64)-ENOSYS && (__s32)call_register(orig_ax) >= 0;
}

/* No other call with one of these numbers reaches a hook that asks this. */
static __always_inline bool call_is_ioctl(void)
{
	__u32 number = call_register(orig_ax);

	return number == SYS_IOCTL || number == I386_IOCTL || number == X32_IOCTL;
}

static __always_inline bool call_is_mapping(void)
{
	__u32 number = call_register(orig_ax) & ~X32;

	return number == SYS_MMAP || number == SYS_MPROTECT;
}

static __always_inline bool call_is_io_uring(void)
{
	__u32 number = call_register(orig_ax) & ~X32;

	return number >= SYS_IO_URING_SETUP && number <= SYS_IO_URING_REGISTER;
}

/* The numbers of the execs in the three ABIs do not collide. */
static __always_inline __u64 call_argv(__u32 *width)
{
	__u32 number = call_register(orig_ax);

	*width = number == SYS_EXECVE || number == SYS_EXECVEAT ? sizeof(__u64) : sizeof(__u32);
	if (number == SYS_EXECVE || number == X32_EXECVE)
		return call_register(si);
	if (number == SYS_EXECVEAT || number == I386_EXECVEAT || number == X32_EXECVEAT)
		return call_register(dx);
	if (number == I386_EXECVE)
		return call_register(cx);
	*width = 0;
	return 0;
}
