/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Changing a file's size, mode, owner, times, extended attributes or flags. */
#include "undo/save.h"
#include "verdict/vet.h"

/* Neither this nor attribute_check_named() is inline, so that saving can use their stack space. */
static __noinline int attribute_check(struct dentry *dentry, enum operation operation,
				      enum site site)
{
	const struct session_entry *session = session_acting();

	return session ? dentry_check(session, dentry, operation, ACCESS_WRITE, site) : 0;
}

/* This is not inline, so that the shortcut can use the same stack space. */
static __noinline int attribute_judge_change(struct dentry *dentry, __u32 pass)
{
	const struct session_entry *session = session_acting();
	struct subject subject = { 0 };

	if (!session)
		return 0;
	if (pass == PASS_NONE)
		pass = vet_attribute_pass(session, address_of(dentry));
	subject_begin(session, &subject, dentry, dentry_type(dentry), OP_SETATTR);
	subject_ask_layers(session, &subject, ACCESS_WRITE, REACH_WATCHERS);
	return vet_and_settle(session, &subject, pass, SITE_SETATTR);
}

static __always_inline int attribute_check_change(struct dentry *dentry, const struct iattr *attr)
{
	const struct session_entry *session = session_current();

	if (!session)
		return 0;
	/* Truncating an open file needs a writable descriptor, or an open judged as a write. */
	if ((attr->ia_valid & ATTR_FILE) && (attr->ia_valid & ATTR_SIZE))
		return 0;
	/* This lets `touch /dev/null` work. */
	if (!(attr->ia_valid & (ATTR_MODE | ATTR_UID | ATTR_GID)) &&
	    device_is_free(dentry->d_inode))
		return 0;
	if (shortcut_allows(dentry, ACCESS_WRITE, dentry_type(dentry)))
		return 0;
	return attribute_judge_change(dentry, attr->ia_valid & ATTR_SIZE ? PASS_WRITE : PASS_NONE);
}

/* The loader picks the one of these two that fits the kernel's prototype. */
SEC("lsm/inode_setattr")
int BPF_PROG(cordon_inode_setattr, struct dentry *dentry, struct iattr *attr)
{
	return attribute_check_change(dentry, attr);
}

SEC("lsm/inode_setattr")
int BPF_PROG(cordon_inode_setattr_idmap, void *idmap, struct dentry *dentry, struct iattr *attr)
{
	return attribute_check_change(dentry, attr);
}

/* With the bpf LSM active, Linux 6.1 skips its own capability check on "security." names. */
static __noinline int attribute_check_named(struct dentry *dentry, const char *name)
{
	const struct session_entry *session = session_acting();
	char prefix[sizeof("security.")] = "";

	if (!session)
		return 0;
	bpf_probe_read_kernel_str(prefix, sizeof(prefix), name);
	if (bpf_strncmp(prefix, sizeof(prefix), "security.") == 0)
		return dentry_refuse(session, dentry, OP_XATTR);
	return dentry_check(session, dentry, OP_XATTR, ACCESS_WRITE, SITE_BUSY);
}

/* No sleepable program follows the hooks that call this. */
static __always_inline int attribute_save(struct dentry *dentry)
{
	return hook_result(
		save_change(NOTICE_ATTRIBUTES, dentry, dentry->d_inode, OP_XATTR, SITE_BUSY));
}

SEC("lsm/inode_setxattr")
int BPF_PROG(cordon_inode_setxattr, void *idmap, struct dentry *dentry, const char *name)
{
	return attribute_check_named(dentry, name);
}

SEC("lsm/inode_removexattr")
int BPF_PROG(cordon_inode_removexattr, void *idmap, struct dentry *dentry, const char *name)
{
	return attribute_check_named(dentry, name) ?: attribute_save(dentry);
}

SEC("lsm/inode_set_acl")
int BPF_PROG(cordon_inode_set_acl, void *idmap, struct dentry *dentry)
{
	return attribute_check(dentry, OP_XATTR, SITE_BUSY) ?: attribute_save(dentry);
}

SEC("lsm/inode_remove_acl")
int BPF_PROG(cordon_inode_remove_acl, void *idmap, struct dentry *dentry)
{
	return attribute_check(dentry, OP_XATTR, SITE_BUSY) ?: attribute_save(dentry);
}

/*
 * file_setattr(2) sets a file's flags by path. The ioctls that do so come here too, after
 * ioctl.bpf.c has judged them. A second ask in that call would void the answer to the first.
 */
SEC("lsm/inode_file_setattr")
int BPF_PROG(cordon_inode_file_setattr, struct dentry *dentry)
{
	__u16 type = dentry_type(dentry);

	if ((type == S_IFREG || type == S_IFDIR) && call_is_ioctl())
		return 0;
	return attribute_check(dentry, OP_SETATTR, SITE_BUSY);
}
