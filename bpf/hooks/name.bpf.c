/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Making, removing and moving names. */
#include "undo/save.h"
#include "verdict/vet.h"

#define RENAME_EXCHANGE (1U << 1)

static __always_inline __u32 name_pass(enum operation operation, enum site site)
{
	if (operation == OP_MKDIR || operation == OP_RMDIR)
		return PASS_NONE;
	return operation == OP_UNLINK ? PASS_REMOVE : site == SITE_CREATE ? PASS_CREATE : PASS_MAKE;
}

/* This is not inline, so that the shortcut can use the same stack space. */
static __noinline int name_judge(struct dentry *dentry, __u16 type, enum operation operation,
				 enum site site, bool is_closed)
{
	const struct session_entry *session = session_current();
	struct subject subject = { 0 };

	if (!session)
		return 0;
	subject_begin(session, &subject, dentry, type, operation);
	subject_ask_layers(session, &subject, ACCESS_NAME, REACH_WATCHERS);
	if (is_closed)
		subject_refuse(&subject, REASON_CLOSED);
	return vet_and_settle(session, &subject, name_pass(operation, site), site);
}

__noinline int role_is_agent(void)
{
	return role_current(session_without_role()) == ROLE_AGENT;
}

/* A core file would show the agent's commands all that it knows. */
static __always_inline bool agent_dumps_core(void)
{
	return (bpf_get_current_task_btf()->flags & PF_DUMPCORE) && role_is_agent();
}

/* A new dentry is negative. Judging it, not its parent, lets a rule cover a name yet to exist. */
static __always_inline int name_check(struct dentry *dentry, __u16 type, enum operation operation,
				      enum site site)
{
	bool is_plain = !type || type == S_IFREG || type == S_IFDIR, is_closed = false;

	if (!task_may_be_in_session() || task_acts_for_filesystem())
		return 0;
	hold_disarm();
	/* A device node would give a disk, or a free device's number, a writable name. */
	if (operation == OP_CREATE)
		is_closed = type == S_IFCHR || type == S_IFBLK || agent_dumps_core();
	else if (operation == OP_MKDIR)
		is_closed = vet_forbids_directory(session_without_role(), address_of(dentry));
	/* With one call for both, some compilers keep more on the stack than there is room for. */
	if (!is_plain || is_closed)
		return hook_result(name_judge(dentry, type, operation, site, is_closed));
	if (shortcut_allows(dentry, ACCESS_NAME, type))
		return 0;
	return hook_result(name_judge(dentry, type, operation, site, false));
}

/* open(O_CREAT) and the binding of a unix socket come here too. */
SEC("lsm/path_mknod")
int BPF_PROG(cordon_path_mknod, const struct path *dir, struct dentry *dentry, __u16 mode)
{
	/* O_CREAT comes here before the lookup. In proc, it can only open what exists. */
	if (dentry->d_sb->s_magic == PROC_SUPER_MAGIC)
		return 0;
	/* Only a regular file goes on to inode_create. */
	return name_check(dentry, mode & S_IFMT, OP_CREATE,
			  mode & S_IFMT & ~S_IFREG ? SITE_BUSY : SITE_CREATE);
}

SEC("lsm/path_mkdir")
int BPF_PROG(cordon_path_mkdir, const struct path *dir, struct dentry *dentry)
{
	return name_check(dentry, S_IFDIR, OP_MKDIR, SITE_BUSY);
}

SEC("lsm/path_symlink")
int BPF_PROG(cordon_path_symlink, const struct path *dir, struct dentry *dentry)
{
	return name_check(dentry, S_IFLNK, OP_SYMLINK, SITE_SYMLINK);
}

SEC("lsm/path_unlink")
int BPF_PROG(cordon_path_unlink, const struct path *dir, struct dentry *dentry)
{
	return name_check(dentry, dentry_type(dentry), OP_UNLINK, SITE_UNLINK);
}

SEC("lsm/path_rmdir")
int BPF_PROG(cordon_path_rmdir, const struct path *dir, struct dentry *dentry)
{
	return name_check(dentry, S_IFDIR, OP_RMDIR, SITE_RMDIR);
}

/* The mount table holds paths, and the kernel announces no change when one of them is renamed. */
static __always_inline void name_check_departure(const struct session_entry *session,
						 struct subject *from, struct subject *to)
{
	to->type = from->type;
	subject_check_move(session, from, to);
	if (from->type == S_IFLNK)
		subject_check_symlink(from);
	if (from->location.pinned)
		subject_refuse(from, REASON_MOVES_MOUNT);
}

/* One word has the type of the file that is now at the new name, or 0, and RENAME_EXCHANGE. */
#define MOVE_REPLACED_TYPE(how) ((how)&S_IFMT)

/* Checks a move in one layer. */
static __always_inline void name_check_move(const struct session_entry *session,
					    struct subject *from, struct subject *to, __u32 how)
{
	__u16 type = from->type;

	if (from->operation == OP_LINK) {
		subject_check_move(session, from, to);
		return;
	}
	name_check_departure(session, from, to);
	to->type = MOVE_REPLACED_TYPE(how);
	if (how & RENAME_EXCHANGE)
		name_check_departure(session, to, from);
	else if (to->type == S_IFLNK)
		subject_check_symlink(to);
	from->type = to->type = type;
}

static __always_inline int name_settle(const struct session_entry *session,
				       const struct subject *side)
{
	return subject_settle(session, side, side->operation == OP_LINK ? SITE_BUSY : SITE_RENAME);
}

/*
 * Programs like git try a link to a file that they only read, and copy it if that fails. An answer
 * of "once" could not pass such a link, and any other would open the file to writes for nothing.
 */
static __always_inline bool link_can_be_copy(const struct subject *from, const struct subject *to)
{
	return from->operation == OP_LINK && to->gains && !to->objection.weight &&
	       from->objection.weight == WEIGHT_ASK && from->objection.class == CLASS_WRITE &&
	       DECISION_RANK(from->objection.decision) == RANK_DEFAULT;
}

/* A deny on either name precedes any ask. A gain of access counts only once both are writable. */
static __always_inline int name_settle_move(const struct session_entry *session,
					    struct subject *from, struct subject *to, __u32 how)
{
	int r;

	if (to->objection.weight == WEIGHT_DENY && from->objection.weight != WEIGHT_DENY)
		return name_settle(session, to);
	if (link_can_be_copy(from, to)) {
		subject_object(to, CLASS_WRITE, REASON_GAINS_ACCESS, DECISION_QUIET);
		name_settle(session, to);
		return -EXDEV;
	}
	r = name_settle(session, from) ?: name_settle(session, to);
	if (r)
		return r;
	if (!(from->gains | to->gains))
		vet_check_move(session, from, to, how & RENAME_EXCHANGE);
	if (!(from->gains | to->gains)) {
		r = name_settle(session, to);
		/* On EXDEV, mv copies the directory, and each of its files is vetted by itself. */
		return r == -EACCES && from->type == S_IFDIR ? -EXDEV : r;
	}
	if (!to->gains)
		to->location.dentry = from->location.dentry;
	to->objection.weight = WEIGHT_NONE;
	subject_refuse(to, REASON_GAINS_ACCESS);
	name_settle(session, to);
	return -EXDEV;
}

/* Like name_check_move(), but a watcher only reports, and leaves the subjects as they were. */
__noinline int name_judge_move(const struct session_entry *session, struct subject *from,
			       struct subject *to, __u32 how)
{
	struct objection objections[2];
	__u8 gains[2];

	if (!from || !to)
		return 0;
	if (from->layer < FIRST_WATCHING_LAYER) {
		name_check_move(session, from, to, how);
		return 0;
	}
	if (from->objection.weight == WEIGHT_DENY || to->objection.weight == WEIGHT_DENY)
		return 0;

	objections[0] = from->objection, objections[1] = to->objection;
	gains[0] = from->gains, gains[1] = to->gains;
	from->objection = to->objection = (struct objection){ 0 };
	from->gains = to->gains = false;
	name_check_move(session, from, to, how);
	if ((from->gains | to->gains) && !(from->objection.weight | to->objection.weight))
		subject_refuse(to->gains ? to : from, REASON_GAINS_ACCESS);
	subject_note(session, from);
	subject_note(session, to);
	from->objection = objections[0], to->objection = objections[1];
	from->gains = gains[0], to->gains = gains[1];
	return 0;
}

static __always_inline __u64 inode_of(__u64 dentry)
{
	return (__u64)BPF_CORE_READ((struct dentry *)dentry, d_inode);
}

/* This is not inline, so that the shortcut can use the same stack space. */
static __noinline int name_judge_both(struct dentry *old, struct dentry *new,
				      enum operation operation, __u32 how)
{
	const struct session_entry *session = session_current();
	struct subject from = { 0 }, to = { 0 };

	if (!session)
		return 0;
	subject_begin(session, &from, old, dentry_type(old), operation);
	subject_begin(session, &to, new, from.type, from.operation);
	/* A file counts as the session's own only while it has a single name. */
	if (from.file_kind == FILE_OWN && from.operation == OP_LINK)
		from.file_kind = FILE_ORDINARY;
	if (to.file_kind == FILE_OWN &&
	    inode_links(address_of(old->d_inode)) != (from.operation == OP_RENAME))
		to.file_kind = FILE_ORDINARY;
	for_each_layer_within(layer, session, REACH_WATCHERS) {
		subject_locate(&from, layer);
		subject_locate(&to, layer);
		name_judge_move(session, &from, &to, how);
	}
	/* The session can read the file under its old name, so the new one need not hide it. */
	if (to.is_spared && to.file_kind == FILE_OWN && !from.objection.weight &&
	    to.objection.weight != WEIGHT_DENY)
		own_note(session, inode_of(from.location.dentry));
	return name_settle_move(session, &from, &to, how);
}

static __always_inline int name_move(struct dentry *old, struct dentry *new,
				     enum operation operation, __u32 flags)
{
	__u32 how = dentry_type(new) | (flags & RENAME_EXCHANGE);

	if (!task_may_be_in_session() || task_acts_for_filesystem()) {
		if (operation == OP_RENAME && mark_summary.own_modes)
			own_hand_over(address_of(old->d_inode), address_of(new->d_inode));
		return 0;
	}
	hold_disarm();
	if (dentry_type(old) != S_IFREG || (how && how != S_IFREG))
		return hook_result(name_judge_both(old, new, operation, how));
	/*
	 * A regular file that may be read, written and run under its old name can gain nothing
	 * under the new one. So the shortcut only has to allow each name by itself.
	 */
	if (shortcut_allows(old, ACCESS_MOVE, S_IFREG) &&
	    shortcut_allows(new, ACCESS_NAME, S_IFREG))
		return 0;
	return hook_result(name_judge_both(old, new, operation, dentry_type(new)));
}

SEC("lsm/path_link")
int BPF_PROG(cordon_path_link, struct dentry *old, const struct path *dir, struct dentry *new)
{
	return name_move(old, new, OP_LINK, 0);
}

/* An exchange comes here once, and moves both files. */
SEC("lsm/path_rename")
int BPF_PROG(cordon_path_rename, const struct path *old_dir, struct dentry *old,
	     const struct path *new_dir, struct dentry *new, unsigned int flags)
{
	return name_move(old, new, OP_RENAME, flags);
}

/* These three come when the call has been allowed, and only tell the saver. */
SEC("lsm/inode_mkdir")
int BPF_PROG(cordon_inode_mkdir, struct inode *dir, struct dentry *dentry)
{
	return hook_result(save_creation(dentry, S_IFDIR, SITE_BUSY));
}

SEC("lsm/inode_mknod")
int BPF_PROG(cordon_inode_mknod, struct inode *dir, struct dentry *dentry, __u16 mode)
{
	return hook_result(save_creation(dentry, mode & S_IFMT, SITE_BUSY));
}

SEC("lsm/inode_link")
int BPF_PROG(cordon_inode_link, struct dentry *old, struct inode *dir, struct dentry *new)
{
	return hook_result(save_move(NOTICE_LINK, old, new, SITE_BUSY));
}

/* POSIX message queues are made and removed without any path hook. */
static __always_inline int queue_check(struct dentry *dentry, enum operation operation)
{
	const struct session_entry *session;

	if (dentry->d_sb->s_magic != MQUEUE_MAGIC)
		return 0;
	session = session_acting();
	if (!session || session_made_ipc(session, address_of(dentry->d_sb->s_fs_info)))
		return 0;
	return dentry_refuse(session, dentry, operation);
}

SEC("lsm/inode_create")
int BPF_PROG(cordon_inode_create, struct inode *dir, struct dentry *dentry)
{
	return queue_check(dentry, OP_CREATE);
}

SEC("lsm/inode_unlink")
int BPF_PROG(cordon_inode_unlink, struct inode *dir, struct dentry *dentry)
{
	return queue_check(dentry, OP_UNLINK);
}
