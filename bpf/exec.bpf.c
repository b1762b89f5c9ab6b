/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Running a file, or mapping it as code. */
#include "subject.h"

#define PROT_EXEC 0x4
#define MNT_NS_INTERNAL ((struct mnt_namespace *)-EINVAL)

/* Called for a script, and again for its interpreter. */
SEC("lsm/bprm_check_security")
int BPF_PROG(cordon_bprm_check_security, struct linux_binprm *bprm)
{
	const struct session *session = session_current();

	return session ? dentry_check(session, bprm->file->f_path.dentry, OP_EXEC, ACCESS_EXEC,
				      SITE_EXEC) :
			 0;
}

/*
 * On newer kernels a mapping of an overlay's file holds the file of the layer below, on a private
 * mount, and keeps the path that the user opened beside it. Returns that dentry, or 0.
 */
static __always_inline __u64 mapping_user_dentry(struct file *file)
{
	struct mount *mount = container_from(address_of(file->f_path.mnt), struct mount, mnt);
	struct backing_file *backing = (struct backing_file *)address_of(file);
	struct super_block *sb = file->f_path.dentry->d_sb;

	if (!bpf_core_field_exists(backing->user_path) || (sb->s_flags & SB_NOUSER) ||
	    sb->s_magic == HUGETLBFS_MAGIC || BPF_CORE_READ(mount, mnt_ns) != MNT_NS_INTERNAL)
		return 0;
	return (__u64)BPF_CORE_READ(backing, user_path.dentry);
}

static __always_inline int mapping_check(struct file *file, unsigned long prot, bool is_hot)
{
	struct subject subject = { 0 };
	const struct session *session;
	__u64 user_dentry;

	if (!(prot & PROT_EXEC) || !address_of(file))
		return 0;
	session = session_acting();
	if (!session || device_is_free(file->f_inode))
		return 0;
	user_dentry = mapping_user_dentry(file);
	if (is_hot && !user_dentry && shortcut_allows(file->f_path.dentry, ACCESS_MAP, S_IFREG))
		return 0;
	if (user_dentry)
		subject_begin_at(&subject, user_dentry, S_IFREG, OP_MAP);
	else
		subject_begin(session, &subject, file->f_path.dentry, S_IFREG, OP_MAP);
	subject_ask_layers(session, &subject, ACCESS_MAP, REACH_WATCHERS);
	return hook_result(subject_settle(session, &subject, SITE_MAP));
}

/* prot, unlike requested, includes what READ_IMPLIES_EXEC adds. */
SEC("lsm/mmap_file")
int BPF_PROG(cordon_mmap_file, struct file *file, unsigned long requested, unsigned long prot)
{
	return mapping_check(file, prot, true);
}

SEC("lsm/file_mprotect")
int BPF_PROG(cordon_file_mprotect, struct vm_area_struct *vma, unsigned long requested,
	     unsigned long prot)
{
	return mapping_check(vma->vm_file, prot, false);
}
