/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#include "hooks/link.h"

#include "core/layer.h"
#include "hooks/agent.h"

/* Linux 6.1 may fail to find this. The agent's own open then has the agent's rights. */
MAP(BPF_MAP_TYPE_TASK_STORAGE, int, __u64, 0, BPF_F_NO_PREALLOC) planted_links __weak SEC(".maps");

static __always_inline int links_followed(void)
{
	return BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), nameidata,
			     total_link_count);
}

/* The links of /proc and /dev lead to the agent's own descriptors, and no command makes one. */
__noinline int link_note(const struct session_entry *session, __u64 dentry)
{
	__u64 *is_planted = bpf_task_storage_get(&planted_links, bpf_get_current_task_btf(), NULL,
						 BPF_LOCAL_STORAGE_GET_F_CREATE);
	const struct envelope *envelope = session ? envelope_of(session) : NULL;
	struct inode *link = BPF_CORE_READ((struct dentry *)dentry, d_inode);

	if (!is_planted || !envelope)
		return 0;
	if (links_followed() <= 1)
		*is_planted = false;
	if (BPF_CORE_READ(link, i_uid.val) &&
	    BPF_CORE_READ(link, i_sb, s_magic) != PROC_SUPER_MAGIC)
		*is_planted |=
			kinds_of_file(layer_at(envelope, PROGRAM_LAYER), dentry) & BIT(IS_PLANTED);
	return 0;
}

__noinline int link_was_planted(void)
{
	const __u64 *is_planted =
		bpf_task_storage_get(&planted_links, bpf_get_current_task_btf(), NULL, 0);

	return is_planted && *is_planted && links_followed();
}
