/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#include "hooks/link.h"

#include "verdict/subject.h"

/* Linux 6.1 may fail to find this. The agent's own open then has the agent's rights. */
MAP(BPF_MAP_TYPE_TASK_STORAGE, int, __u64, 0, BPF_F_NO_PREALLOC) planted_links __weak SEC(".maps");

static __always_inline int links_followed(void)
{
	return BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), nameidata,
			     total_link_count);
}

/* The session is the commands'. */
__noinline int link_note(const struct session_entry *session, __u64 dentry)
{
	__u64 *is_planted = bpf_task_storage_get(&planted_links, bpf_get_current_task_btf(), NULL,
						 BPF_LOCAL_STORAGE_GET_F_CREATE);
	struct subject subject = { 0 };

	if (!is_planted)
		return 0;
	subject_begin_at(&subject, dentry, S_IFLNK, OP_SYMLINK);
	subject_locate(&subject, layer_first(session));
	subject_check(session, &subject, ACCESS_WRITE);
	*is_planted = !subject.objection.weight || (*is_planted && links_followed() > 1);
	return 0;
}

__noinline int link_was_planted(void)
{
	const __u64 *is_planted =
		bpf_task_storage_get(&planted_links, bpf_get_current_task_btf(), NULL, 0);

	return is_planted && *is_planted && links_followed();
}
