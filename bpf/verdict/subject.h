/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A subject is the file that a hook asks about. These functions classify, locate and judge it. */
#pragma once

#include "verdict/hold.h"
#include "path/shortcut.h"
#include "verdict/own.h"
#include "path/walk.h"

enum subject_kind {
	SUBJECT_PATH,
	SUBJECT_KERNEL, /* judged by path, but writing it is closed */
	SUBJECT_CLOSED,
	/* These are free to read and write, and running one gets the default. */
	SUBJECT_OWN,  /* on a filesystem that the session made */
	SUBJECT_FREE, /* also free to map */
};

enum weight {
	WEIGHT_NONE,
	WEIGHT_ASK,
	WEIGHT_DENY,
};

/* The strongest objection that the layers have raised so far. */
struct objection {
	__u32 decision;
	__u8 weight;
	__u8 class;
	__u8 reason;
	__u8 layer;
};

struct subject {
	struct location location;
	struct objection objection;
	__u16 type; /* S_IF* */
	__u8 kind;
	__u8 operation;
	__u8 gains : 1;	    /* a file would gain access under this name */
	__u8 is_spared : 1; /* some layer denies the name unless the file is the session's own */
	__u8 file_kind : 2;
	__u8 layer; /* the number of the layer being asked, whose table is in slot */
	__u16 slot;
};

/* Fills in a judgement that started zeroed. If the file cannot be judged, the zeroes deny. */
int subject_judge(const struct subject *subject, __u32 type, struct judgement *judgement);

/* Each of these adds the objections of the layer that the subject was last located in. */
int subject_check(const struct session_entry *session, struct subject *subject, __u32 access);
/* Checks a symbolic link that arrives at this name or leaves it. */
int subject_check_symlink(struct subject *subject);
/* Checks a rename or a link. The subjects must have the same type. */
int subject_check_move(const struct session_entry *session, struct subject *from,
		       struct subject *to);
/* Whether every file below a directory keeps its verdicts under the new name. */
int subject_keeps_below(const struct subject *from, const struct subject *to);
int subject_object(struct subject *subject, __u32 class, __u32 reason, __u32 decision);

static __always_inline void subject_refuse(struct subject *subject, enum reason reason)
{
	subject_object(subject, CLASS_WRITE, reason, 0);
}

/* Acts on the objection, as hold_or_refuse() does. */
int subject_settle(const struct session_entry *session, const struct subject *subject, __u32 site);

/* Records the objection of a layer that only watches, and drops it. */
int subject_note(const struct session_entry *session, struct subject *subject);

__u32 subject_kind_of_proc(const struct session_entry *session, __u64 inode);
__u32 subject_kind_of_namespace(__u64 inode);

static __always_inline __u16 inode_type(const struct inode *inode)
{
	return inode ? inode->i_mode & S_IFMT : 0;
}

/* Returns 0 for a negative dentry. */
static __always_inline __u16 dentry_type(struct dentry *dentry)
{
	return inode_type(dentry_inode(dentry));
}

static __always_inline bool session_made(const struct session_entry *session, struct inode *inode)
{
	const __u64 *maker = bpf_inode_storage_get(&inode_makers, inode, NULL, 0);

	return maker && *maker == session->id;
}

/*
 * From Linux 6.18 on, no helper takes a pointer that was reached through a file's f_path. So the
 * caller also passes the inode, and the superblock whose root to look up in inode_makers.
 */
static __always_inline enum subject_kind subject_kind_of(const struct session_entry *session,
							 struct dentry *dentry, struct inode *inode,
							 struct super_block *marked)
{
	struct super_block *sb = dentry->d_sb;

	/* These are pipes, sockets, memfds and the like, which no mount shows. */
	if (sb->s_flags & SB_NOUSER)
		return SUBJECT_FREE;
	switch (sb->s_magic) {
	case HUGETLBFS_MAGIC:
		return dentry->d_parent == dentry && dentry != sb->s_root ? SUBJECT_FREE :
									    SUBJECT_PATH;
	case DEVPTS_SUPER_MAGIC:
		if (session_made(session, inode))
			return SUBJECT_OWN;
		__attribute__((fallthrough));
	case TMPFS_MAGIC:
	case RAMFS_MAGIC:
		return session_made(session, marked->s_root->d_inode) ? SUBJECT_OWN : SUBJECT_PATH;
	case PROC_SUPER_MAGIC:
		return subject_kind_of_proc(session, address_of(inode));
	case NSFS_MAGIC:
		return subject_kind_of_namespace(address_of(inode));
	case MQUEUE_MAGIC:
		if (session_made_ipc(session, address_of(sb->s_fs_info)))
			return SUBJECT_OWN;
		return dentry == sb->s_root ? SUBJECT_KERNEL : SUBJECT_CLOSED;
	case CGROUP_SUPER_MAGIC:
	case CGROUP2_SUPER_MAGIC:
	case BPF_FS_MAGIC:
		return SUBJECT_KERNEL;
	default:
		return SUBJECT_PATH;
	}
}

/* Use this for a dentry that is known only by its address. The subject starts zeroed. */
static __always_inline void subject_begin_at(struct subject *subject, __u64 dentry, __u16 type,
					     enum operation operation)
{
	subject->location.dentry = dentry;
	subject->type = type & S_IFMT;
	subject->operation = operation;
}

static __always_inline enum file_kind file_kind_of(const struct session_entry *session,
						   struct inode *inode)
{
	if (inode_type(inode) == S_IFLNK)
		return session_made(session, inode) ? FILE_OWN : FILE_ORDINARY;
	return own_kind_of(session, address_of(inode));
}

/* The dentry may be negative. The type is then that of the file to be made. */
static __always_inline void subject_begin(const struct session_entry *session,
					  struct subject *subject, struct dentry *dentry,
					  __u16 type, enum operation operation)
{
	struct inode *inode = dentry_inode(dentry);

	subject_begin_at(subject, address_of(dentry), type, operation);
	subject->kind = subject_kind_of(session, dentry, dentry->d_inode, dentry->d_sb);
	if (inode)
		subject->file_kind = file_kind_of(session, inode);
	else if (!subject->type || subject->type == S_IFREG || subject->type == S_IFLNK)
		subject->file_kind = FILE_OWN;
}

static __always_inline void subject_begin_file(const struct session_entry *session,
					       struct subject *subject, struct file *file,
					       enum operation operation)
{
	struct dentry *dentry = file->f_path.dentry;
	struct inode *inode = file->f_inode;

	subject_begin_at(subject, address_of(dentry), inode->i_mode, operation);
	subject->kind = subject_kind_of(session, dentry, inode, inode->i_sb);
	subject->file_kind = own_kind_of(session, address_of(inode));
}

static __always_inline void subject_locate(struct subject *subject, __u64 layer)
{
	subject->layer = LAYER_NUMBER(layer);
	subject->slot = TABLE_SLOT(layer);
	if (subject->kind <= SUBJECT_KERNEL)
		walk_locate(layer, &subject->location);
}

/* Judges a program in one table, whatever the session. The judgement starts zeroed. */
static __always_inline void program_judge(__u64 layer, __u64 dentry, struct judgement *judgement)
{
	struct subject subject = { 0 };

	subject_begin_at(&subject, dentry, S_IFREG, OP_EXEC);
	subject_locate(&subject, layer);
	subject_judge(&subject, S_IFREG, judgement);
}

/* Asks the layers within a reach. Unless one of them denies, the watchers are asked too. */
int subject_ask_layers(const struct session_entry *session, struct subject *subject, __u32 access,
		       __u32 reach);

/* Returns the hook's result. */
static __always_inline int subject_decide(const struct session_entry *session,
					  struct subject *subject, enum access access,
					  enum site site)
{
	subject_ask_layers(session, subject, access, REACH_WATCHERS);
	return hook_result(subject_settle(session, subject, site));
}

static __always_inline int dentry_check(const struct session_entry *session, struct dentry *dentry,
					enum operation operation, enum access access,
					enum site site)
{
	struct subject subject = { 0 };

	subject_begin(session, &subject, dentry, dentry_type(dentry), operation);
	return subject_decide(session, &subject, access, site);
}

static __always_inline int open_file_check(const struct session_entry *session, struct file *file,
					   enum operation operation, enum access access,
					   enum site site)
{
	struct subject subject = { 0 };

	subject_begin_file(session, &subject, file, operation);
	return subject_decide(session, &subject, access, site);
}

/* Refuses an access that is closed in every policy. */
static __always_inline int dentry_refuse(const struct session_entry *session, struct dentry *dentry,
					 enum operation operation)
{
	struct subject subject = { 0 };

	subject_begin_at(&subject, address_of(dentry), dentry_type(dentry), operation);
	subject_refuse(&subject, REASON_CLOSED);
	return hook_result(subject_settle(session, &subject, SITE_LATE));
}

/* Besides the devices that every session may open, a session's own terminal is free. */
static __always_inline bool device_is_free(struct inode *inode)
{
	__u32 device = inode_type(inode) == S_IFCHR ? inode->i_rdev : 0;

	if (!device)
		return false;
	return device_number_is_free(device) || terminal_is_held(address_of(inode));
}
