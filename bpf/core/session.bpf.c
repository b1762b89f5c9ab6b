/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#include "core/session.h"

#define CAP_SYS_ADMIN 21

char LICENSE[] SEC("license") = "Dual MIT/GPL";

const volatile __u64 tree_id;
const volatile __u64 hash_seed;

struct session_roles unknown_session = { { [0 ... ROLES - 1] = { .id = SESSION_UNKNOWN } } };

static __always_inline __u64 session_of_cgroup(struct cgroup *cgroup)
{
	__u64 ancestors = (__u64)cgroup + field_offset(struct cgroup, ancestors);
	const struct session_entry *session;
	struct cgroup *tree;
	__u64 id;

	if (!cgroup || BPF_CORE_READ(cgroup, level) <= TREE_LEVEL)
		return 0;
	tree = kernel_read(struct cgroup *, ancestors + TREE_LEVEL * sizeof(void *));
	if (BPF_CORE_READ(tree, kn, id) != tree_id)
		return 0;
	id = BPF_CORE_READ(cgroup, kn, id);
	session = bpf_map_lookup_elem(&sessions, &id);
	return session ? session->id : id;
}

__noinline __u32 session_distance(const struct session_entry *session, __u64 id)
{
	const struct session_entry *other;
	__u64 shared = 0;

	if (!session || !id)
		return SESSION_MAX_DEPTH;
	if (id == session->id)
		return 0;
	other = bpf_map_lookup_elem(&sessions, &id);
	if (!other)
		return SESSION_MAX_DEPTH;
	while (shared < SESSION_MAX_DEPTH && shared < session->depth &&
	       session->line[shared] == other->line[shared])
		shared++;
	/* The id is read again, because a removed entry's memory can be reused at once. */
	fence();
	return shared && *(volatile __u64 *)&other->id == id ? session->depth - shared :
							       SESSION_MAX_DEPTH;
}

__noinline __u64 session_of_task(__u64 task)
{
	return session_of_cgroup(BPF_CORE_READ((struct task_struct *)task, cgroups, dfl_cgrp));
}

__noinline __u64 session_of_pid(__u64 pid)
{
	struct hlist_node *link = BPF_CORE_READ((struct pid *)pid, tasks[PIDTYPE_PID].first);

	if (!link)
		return 0;
	return session_of_task(
		(__u64)container_from(link, struct task_struct, pid_links[PIDTYPE_PID]));
}

__noinline __u64 session_of_socket(__u64 sk)
{
	return session_of_cgroup(BPF_CORE_READ((struct sock *)sk, sk_cgrp_data.cgroup));
}

__noinline int credentials_privileged(__u64 cred)
{
	__u32 effective = kernel_read(__u32, cred + field_offset(struct cred, cap_effective));

	return (effective & 1U << CAP_SYS_ADMIN) &&
	       BPF_CORE_READ((struct cred *)cred, user_ns, level) == 0;
}

__noinline int launch_capture(struct launch *launch)
{
	struct task_struct *task = (struct task_struct *)bpf_get_current_task();
	struct file **files = BPF_CORE_READ(task, files, fdt, fd);

	if (!launch)
		return 0;
	/* With a shared fd table, a thread could swap a stream midway and lend it a mode. */
	for (int fd = 0; fd < 3 && BPF_CORE_READ(task, files, count.counter) == 1; fd++) {
		struct file *file = kernel_read(struct file *, files + fd);
		struct inode *inode = BPF_CORE_READ(file, f_inode);

		launch->streams[fd].file = (__u64)file;
		launch->streams[fd].inode = (__u64)inode;
		launch->streams[fd].number = BPF_CORE_READ(inode, i_ino);
		launch->streams[fd].generation = BPF_CORE_READ(inode, i_generation);
		launch->streams[fd].mode = BPF_CORE_READ(file, f_mode) & (FMODE_READ | FMODE_WRITE);
	}
	launch->user_namespace_level = BPF_CORE_READ(task, real_cred, user_ns, level);
	return 0;
}

/* A pty's number gets reused, so only a terminal that the task holds right now counts. */
__noinline int terminal_is_held(__u64 address)
{
	struct task_struct *task = (struct task_struct *)bpf_get_current_task();
	struct file **files = BPF_CORE_READ(task, files, fdt, fd);
	struct tty_struct *tty = BPF_CORE_READ(task, signal, tty);
	struct dentry *pty = BPF_CORE_READ(tty, driver_data);
	struct inode *inode = (struct inode *)address;
	__u32 device =
		MKDEV(BPF_CORE_READ(tty, driver, major), BPF_CORE_READ(tty, driver, minor_start)) +
		BPF_CORE_READ(tty, index);

	if (BPF_CORE_READ(inode, i_sb, s_magic) != DEVPTS_SUPER_MAGIC)
		return tty && BPF_CORE_READ(inode, i_rdev) == device;
	for (int fd = 0; fd < 3; fd++) {
		struct file *file = kernel_read(struct file *, files + fd);

		if (BPF_CORE_READ(file, f_inode) == inode &&
		    (BPF_CORE_READ(file, f_mode) & FMODE_WRITE))
			return true;
	}
	return BPF_CORE_READ(inode, i_rdev) == device && BPF_CORE_READ(pty, d_inode) == inode;
}
