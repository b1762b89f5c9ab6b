/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#include "core/role.h"

__noinline __u64 role_current(const struct session_entry *session)
{
	const struct process_role *role;

	if (!session || !session->has_agent)
		return ROLE_COMMAND;
	role = role_find(session, bpf_get_current_task());
	return role ? role->role : ROLE_COMMAND;
}

static __always_inline __u64 *role_count_of(const struct process_role *role)
{
	__u32 slot = role->uid % ROLE_USER_SLOTS;

	return bpf_map_lookup_elem(&role_counts, &slot);
}

__noinline int role_put(__u64 task, const struct process_role *role)
{
	struct process_role *known = bpf_map_lookup_elem(&roles, &task);
	struct process_role copy;
	__u64 *count;

	if (!role)
		return -EAGAIN;
	if (known) {
		*known = *role;
		return 0;
	}
	/* Linux 6.1 takes a map's value only from the stack. */
	copy = *role;
	count = role_count_of(role);
	if (!count || *count >= ROLES_PER_USER ||
	    bpf_map_update_elem(&roles, &task, &copy, BPF_NOEXIST))
		return -EAGAIN;
	__sync_fetch_and_add(count, 1);
	return 0;
}

__noinline int role_drop(__u64 task)
{
	const struct process_role *role = bpf_map_lookup_elem(&roles, &task);
	__u64 *count = role ? role_count_of(role) : NULL;

	if (count && bpf_map_delete_elem(&roles, &task) == 0)
		__sync_fetch_and_add(count, -1);
	return 0;
}

__noinline int role_pass(const struct session_entry *session, __u64 task)
{
	const struct process_role *own;

	if (!session || session->role == ROLE_COMMAND)
		return 0;
	own = role_find(session, bpf_get_current_task());
	return own ? role_put(task, own) : 0;
}

__noinline int role_guards(const struct session_entry *session, __u64 task)
{
	return session && session->has_agent && session->role < ROLE_WRAPPER &&
	       task_leader(task) != task_leader(bpf_get_current_task()) && role_find(session, task);
}

__noinline int role_promote(const struct session_entry *session)
{
	struct process_role *role = session ? role_find(session, bpf_get_current_task()) : NULL;

	if (role && role->role == ROLE_ANEW)
		role->role = ROLE_AGENT;
	return 0;
}
