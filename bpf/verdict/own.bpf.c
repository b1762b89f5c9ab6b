/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#include "verdict/own.h"

/* Inodes get evicted and their numbers reused. The address is used only without a generation. */
static __always_inline struct inode_key inode_key_of(__u64 address)
{
	struct inode *inode = (struct inode *)address;

	return (struct inode_key){ BPF_CORE_READ(inode, i_ino), BPF_CORE_READ(inode, i_sb, s_dev),
				   BPF_CORE_READ(inode, i_generation) ?: address };
}

static __always_inline __u64 owner_of(__u64 inode)
{
	struct inode_key key = inode_key_of(inode);
	const __u64 *owner = bpf_map_lookup_elem(&own_files, &key);

	return owner ? *owner : 0;
}

static __always_inline void owner_set(__u64 inode, __u64 owner)
{
	struct inode_key key = inode_key_of(inode);

	mark_summary.own_modes = FMODE_WRITE;
	bpf_map_update_elem(&own_files, &key, &owner, BPF_ANY);
}

__noinline __u32 own_kind_of(const struct session_entry *session, __u64 inode)
{
	__u16 mode = BPF_CORE_READ((struct inode *)inode, i_mode);

	if (!session || (mode & S_IFMT) != S_IFREG)
		return FILE_ORDINARY;
	if (mark_summary.own_modes && session->line[0] && owner_of(inode) == session->line[0] &&
	    inode_links(inode) == 1)
		return FILE_OWN;
	return mode_is_private(mode) ? FILE_PRIVATE : FILE_ORDINARY;
}

__noinline int own_note(const struct session_entry *session, __u64 inode)
{
	if (session)
		owner_set(inode, session->line[0]);
	return 0;
}

__noinline int own_check_writer(__u64 inode)
{
	struct inode_key key = inode_key_of(inode);
	const __u64 *owner = bpf_map_lookup_elem(&own_files, &key);
	const struct session_entry *session = owner ? session_without_role() : NULL;

	if (owner && (!session || session->line[0] != *owner))
		bpf_map_delete_elem(&own_files, &key);
	return 0;
}

__noinline int own_hand_over(__u64 copy, __u64 replaced)
{
	__u64 owner = replaced ? owner_of(replaced) : 0;

	if (owner && bpf_task_storage_get(&launchers, bpf_get_current_task_btf(), NULL, 0))
		owner_set(copy, owner);
	return 0;
}
