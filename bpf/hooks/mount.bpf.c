/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* New filesystems. Bind mounts, moves and new roots are free, as they change no file's path. */
#include "verdict/report.h"

#define MS_REMOUNT (1U << 5)
#define MS_BIND (1U << 12)
#define MS_MOVE (1U << 13)
#define MS_PROPAGATION (0xfU << 17)
#define MS_MAGIC_MASK 0xffff0000
#define MS_MAGIC 0xc0ed0000

struct type_name {
	char text[16];
	__u32 length;
};

#define type_is(type, name) (bpf_strncmp((type)->text, sizeof((type)->text), name) == 0)

static __always_inline void type_read(struct type_name *type, const char *name)
{
	long length = bpf_probe_read_kernel_str(type->text, sizeof(type->text), name);

	type->length = length > 0 ? length - 1 : 0;
}

static __always_inline int mount_refuse(const struct session_entry *session, const char *name,
					const struct type_name *type)
{
	report_closed(session, OP_MOUNT,
		      &(struct refusal){ .kind = TARGET_TEXT,
					 .object = address_of(name),
					 .text_length = type->length });
	return -EPERM;
}

/*
 * An overlay would show denied files under new names. It must be refused before its superblock is
 * set up, because that already makes and empties a work directory, with no path hook.
 */
static __always_inline int mount_check_early(const char *name)
{
	const struct session_entry *session = session_current();
	struct type_name type = { 0 };

	if (!session)
		return 0;
	type_read(&type, name);
	return type_is(&type, "overlay") ? mount_refuse(session, name, &type) : 0;
}

SEC("lsm/sb_mount")
int BPF_PROG(cordon_sb_mount, const char *source, const struct path *path, const char *type,
	     unsigned long flags)
{
	if ((flags & MS_MAGIC_MASK) == MS_MAGIC)
		flags &= ~MS_MAGIC_MASK;
	if (flags & (MS_REMOUNT | MS_BIND | MS_MOVE | MS_PROPAGATION))
		return 0;
	return mount_check_early(type);
}

/* This catches fsconfig(), without which an overlay from fsopen() gets no layers. */
SEC("lsm/fs_context_parse_param")
int BPF_PROG(cordon_fs_context_parse_param, struct fs_context *context)
{
	return mount_check_early(context->fs_type->name);
}

SEC("lsm/sb_kern_mount")
int BPF_PROG(cordon_sb_kern_mount, struct super_block *sb)
{
	const struct session_entry *session = session_current();
	struct type_name type = { 0 };
	__u64 id;

	if (!session)
		return 0;
	type_read(&type, sb->s_type->name);
	/* These show what exists already, and are judged like the host's. */
	if (type_is(&type, "proc") || type_is(&type, "sysfs") || type_is(&type, "mqueue"))
		return 0;
	if (!type_is(&type, "tmpfs") && !type_is(&type, "ramfs") && !type_is(&type, "devpts"))
		return mount_refuse(session, sb->s_type->name, &type);

	/* These always start empty, so all that they will hold is the session's own. */
	id = session->id;
	if (!bpf_inode_storage_get(&inode_makers, sb->s_root->d_inode, &id,
				   BPF_LOCAL_STORAGE_GET_F_CREATE))
		return -ENOMEM;
	return 0;
}

/* The next filesystem may get this device number, and must not inherit its names. */
SEC("lsm/sb_delete")
int BPF_PROG(cordon_sb_delete, struct super_block *sb)
{
	__u32 device = sb->s_dev;

	bpf_map_delete_elem(&filesystems, &device);
	return 0;
}
