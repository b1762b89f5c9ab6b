/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * These programs keep a call in the kernel for a moment. An armed call waits until cordond parks
 * its thread or passes its change. The open of a marked file waits until the mark is gone. Last,
 * a call that nothing has stopped waits until what it changes is kept for undo.
 */
#include "core/thread.h"
#include "undo/save.h"
#include "verdict/vet.h"

static __always_inline int wait_if_armed(enum site site)
{
	struct hold *hold = hold_if_armed();
	const struct session_entry *session;

	if (!hold || hold->armed != site)
		return 0;
	session = session_without_role();
	return session ? hook_result(hold_sleep(session, hold)) : 0;
}

/* On ESTALE, the kernel lets go of its locks, looks the name up again, and retries once. */
static __always_inline int wait_result(int error)
{
	barrier_var(error);
	return error == -ESTALE ? -ESTALE : hook_result(error);
}

static __noinline int wait_at(enum site site)
{
	return wait_if_armed(site);
}

__noinline int mark_wait_step(__u64 dentry)
{
	if (mark_bars(dentry) != MARK_WAITS || signal_is_pending())
		return true;
	thread_yield();
	return false;
}

static long mark_wait_callback(__u32 index, const __u64 *dentry)
{
	return loop_result(mark_wait_step(*dentry));
}

/* Writers wait too, or undoing the change would lose their data. A new file is vetted anew. */
static __always_inline int wait_for_mark(struct file *file)
{
	__u64 dentry = address_of(file->f_path.dentry);
	int bar;

	if ((file->f_mode & (FMODE_READ | FMODE_CREATED)) == FMODE_CREATED ||
	    !mark_may_bar(file->f_path.dentry))
		return 0;
	bar = mark_bars(dentry);
	if (bar == MARK_WAITS) {
		bpf_loop(MAX_TURNS, mark_wait_callback, &dentry, 0);
		bar = mark_bars(dentry);
	}
	if (bar == MARK_WAITS && signal_is_pending() && call_can_restart(SITE_OPEN))
		return -ERESTARTNOINTR;
	return mark_result(bar);
}

static __noinline int wait_to_open(struct file *file)
{
	int r = wait_if_armed(SITE_OPEN) ?: wait_for_mark(file);

	if (r == 0 && (file->f_mode & mark_summary.own_modes))
		own_check_writer(address_of(file->f_inode));
	return r;
}

static __always_inline __u32 file_may_change(const struct file *file)
{
	return (file->f_mode & (FMODE_WRITE | FMODE_CREATED)) | (file->f_flags & O_TRUNC);
}

/* An overlay acts on O_TRUNC in the open itself, before inode_setattr. */
static __always_inline int wait_to_write(struct file *file)
{
	bool is_new = (file->f_mode & FMODE_CREATED) && !file->f_inode->i_size;

	if (inode_type(file->f_inode) != S_IFREG || !file_may_change(file))
		return 0;
	return save_change(is_new ? NOTICE_CREATED : NOTICE_WRITE, file->f_path.dentry,
			   file->f_inode, OP_OPEN, SITE_OPEN);
}

/* Where a program below shares its hook with the one that arms, the loader makes it run second. */
SEC("lsm.s/file_open")
int BPF_PROG(cordon_wait_open, struct file *file)
{
	int r = 0;

	/*
	 * Every open on the machine comes by here. Only a program on the hook that armed may trust
	 * hold_count alone. The flags cover all that file_may_change() finds, with one load less.
	 */
	if (!(hold_count | mark_summary.any | (file->f_flags & (O_ACCMODE | O_CREAT | O_TRUNC))))
		return 0;
	if (hold_count | mark_summary.any | (file->f_mode & mark_summary.own_modes))
		r = wait_to_open(file);
	return wait_result(r ?: wait_to_write(file));
}

/* The judge of this hook has no sleepable successor for asks, so only undo waits here. */
SEC("lsm.s/file_receive")
int BPF_PROG(cordon_wait_receive, struct file *file)
{
	if (!(file->f_mode & FMODE_WRITE) || inode_type(file->f_inode) != S_IFREG ||
	    !session_without_role())
		return 0;
	return wait_result(save_change(NOTICE_WRITE, file->f_path.dentry, file->f_inode, OP_RECEIVE,
				       SITE_RECEIVE));
}

SEC("lsm.s/inode_create")
int BPF_PROG(cordon_wait_create, struct inode *dir, struct dentry *dentry)
{
	return wait_result(wait_at(SITE_CREATE) ?: save_creation(dentry, S_IFREG, SITE_CREATE));
}

SEC("lsm.s/inode_symlink")
int BPF_PROG(cordon_wait_symlink, struct inode *dir, struct dentry *dentry)
{
	return wait_result(wait_at(SITE_SYMLINK) ?: save_creation(dentry, S_IFLNK, SITE_SYMLINK));
}

SEC("lsm.s/inode_unlink")
int BPF_PROG(cordon_wait_unlink, struct inode *dir, struct dentry *dentry)
{
	return wait_result(wait_at(SITE_UNLINK) ?:
				   save_change(NOTICE_REMOVE, dentry, dentry->d_inode, OP_UNLINK,
					       SITE_UNLINK));
}

SEC("lsm.s/inode_rmdir")
int BPF_PROG(cordon_wait_rmdir, struct inode *dir, struct dentry *dentry)
{
	return wait_result(
		wait_at(SITE_RMDIR) ?:
			save_change(NOTICE_REMOVE, dentry, dentry->d_inode, OP_RMDIR, SITE_RMDIR));
}

/* An exchange comes here twice, once for each direction. */
SEC("lsm.s/inode_rename")
int BPF_PROG(cordon_wait_rename, struct inode *old_dir, struct dentry *old, struct inode *new_dir,
	     struct dentry *new)
{
	return wait_result(wait_at(SITE_RENAME) ?: save_move(NOTICE_MOVE, old, new, SITE_RENAME));
}

/* A file that its owner may no longer read is kept whole now, while the saver still can. */
static __always_inline int wait_to_set(struct dentry *dentry, const struct iattr *attr)
{
	bool needs_contents = dentry_type(dentry) == S_IFREG &&
			      ((attr->ia_valid & ATTR_SIZE) ||
			       ((attr->ia_valid & ATTR_MODE) && !(attr->ia_mode & S_IRUSR)));

	return wait_result(wait_at(SITE_SETATTR) ?:
				   save_change(needs_contents ? NOTICE_WRITE : NOTICE_ATTRIBUTES,
					       dentry, dentry->d_inode, OP_SETATTR, SITE_SETATTR));
}

/* The loader picks the one of these two that fits the kernel's prototype. */
SEC("lsm.s/inode_setattr")
int BPF_PROG(cordon_wait_setattr, struct dentry *dentry, struct iattr *attr)
{
	return wait_to_set(dentry, attr);
}

SEC("lsm.s/inode_setattr")
int BPF_PROG(cordon_wait_setattr_idmap, void *idmap, struct dentry *dentry, struct iattr *attr)
{
	return wait_to_set(dentry, attr);
}

SEC("lsm.s/inode_setxattr")
int BPF_PROG(cordon_wait_setxattr, void *idmap, struct dentry *dentry)
{
	return wait_result(
		save_change(NOTICE_ATTRIBUTES, dentry, dentry->d_inode, OP_XATTR, SITE_XATTR));
}

/* These two share their hooks with the programs that arm, and so may trust hold_count. */
SEC("lsm.s/bprm_check_security")
int BPF_PROG(cordon_wait_exec)
{
	return hold_count ? wait_at(SITE_EXEC) : 0;
}

SEC("lsm.s/socket_connect")
int BPF_PROG(cordon_wait_connect)
{
	return hold_count ? wait_at(SITE_CONNECT) : 0;
}
