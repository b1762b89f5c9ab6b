/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The descriptors that the agent leaves open for a command. */
#include "hooks/agent.h"
#include "verdict/subject.h"

#define DESCRIPTOR_MAX_STEPS (1U << 23)

struct descriptor_search {
	__u64 open; /* the address of a bit for each descriptor */
	__u32 fd;
	__u32 end;
};

__noinline int descriptor_step(struct descriptor_search *search)
{
	__u64 bits;

	if (!search || search->fd >= search->end)
		return true;
	bits = kernel_read(__u64, search->open + search->fd / 64 * sizeof(bits)) >> search->fd % 64;
	if (bits & 1)
		return true;
	search->fd = bits ? search->fd + 1 : (search->fd | 63) + 1;
	return false;
}

static long descriptor_callback(__u32 index, struct descriptor_search *search)
{
	return loop_result(descriptor_step(search));
}

static __always_inline struct fdtable *descriptor_table(void)
{
	return BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), files, fdt);
}

__noinline int descriptor_find(__u32 first)
{
	struct fdtable *table = descriptor_table();
	struct descriptor_search search = { (__u64)BPF_CORE_READ(table, open_fds), first,
					    BPF_CORE_READ(table, max_fds) };

	if (!descriptor_step(&search))
		bpf_loop(DESCRIPTOR_MAX_STEPS, descriptor_callback, &search, 0);
	return search.fd < search.end ? (int)search.fd : -1;
}

/* Nothing tells by which rule a socket has connected, and no agent means to pass one on. */
__noinline int descriptor_is_connected(const struct session_entry *session, __u64 file, __u32 fd)
{
	struct socket *socket = BPF_CORE_READ((struct file *)file, private_data);
	struct sock *sk = BPF_CORE_READ(socket, sk);
	__u16 family = BPF_CORE_READ(sk, __sk_common.skc_family);

	if (!session || (family != AF_INET && family != AF_INET6) ||
	    !BPF_CORE_READ(sk, __sk_common.skc_dport) ||
	    session_of_socket((__u64)sk) != session->id)
		return false;
	report_closed(session, OP_INHERIT,
		      &(struct refusal){ .kind = TARGET_NUMBERS, .numbers = { fd } });
	return true;
}

__noinline int descriptor_report(const struct session_entry *session, __u64 dentry, __u32 class)
{
	return report(session, &(struct refusal){ .kind = TARGET_FILE,
						  .object = dentry,
						  .class = class,
						  .operation = OP_INHERIT,
						  .reason = REASON_CLOSED });
}

/* The entry is that for ROLE_ANEW, whose AGENT_LAYER objects only to what is the agent's alone. */
__noinline int descriptor_is_agents(const struct session_entry *session, __u32 fd)
{
	struct fdtable *table = descriptor_table();
	struct file *file = kernel_read(struct file *, BPF_CORE_READ(table, fd) + fd);
	__u32 mode = BPF_CORE_READ(file, f_mode) & (FMODE_READ | FMODE_WRITE);
	__u16 type = BPF_CORE_READ(file, f_inode, i_mode) & S_IFMT;
	struct subject subject = { 0 };

	if (!session)
		return true;
	if (type == S_IFSOCK && mode)
		return descriptor_is_connected(session, (__u64)file, fd);
	/* The agent may send a command's output to its own log. */
	if (!mode || (type != S_IFREG && type != S_IFDIR) ||
	    ((fd == 1 || fd == 2) && mode == FMODE_WRITE))
		return false;
	subject_begin_at(&subject, (__u64)BPF_CORE_READ(file, f_path.dentry), type, OP_INHERIT);
	subject.file_kind = own_kind_of(session, (__u64)BPF_CORE_READ(file, f_inode));
	subject_ask_layers(session, &subject, mode & FMODE_WRITE ? ACCESS_WRITE : ACCESS_READ,
			   SESSION_MAX_DEPTH);
	if (!subject.objection.weight || subject.objection.layer != AGENT_LAYER)
		return false;
	descriptor_report(session, subject.location.dentry, subject.objection.class);
	return true;
}
