/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Commands that change a file through a read-only descriptor, or type into a terminal. */
#include "verdict/subject.h"

/* A command without its size, which differs for 32-bit callers and between versions. */
#define COMMAND(type, number) ((type) << 8 | (number))
#define COMMAND_OF(cmd) ((cmd)&0xffff)
#define COMMAND_TYPE(cmd) ((cmd) >> 8 & 0xff)

#define BTRFS 0x94

static __always_inline bool command_injects_input(__u32 cmd)
{
	switch (cmd) {
	case 0x5412: /* TIOCSTI */
	case 0x541c: /* TIOCLINUX */
	case 0x541d: /* TIOCCONS */
	case 0x5423: /* TIOCSETD */
	case 0x4b47: /* KDSKBENT */
	case 0x4b49: /* KDSKBSENT */
	case 0x4b4b: /* KDSKBDIACR */
	case 0x4b4d: /* KDSETKEYCODE */
	case 0x4bfb: /* KDSKBDIACRUC */
		return true;
	default:
		return false;
	}
}

/* The direction bits are no guide: FS_IOC_SET_ENCRYPTION_POLICY is declared as a read. */
static __always_inline bool command_only_reads(__u32 cmd)
{
	/* Type 'T' has the terminal commands, which isatty() sends to any file, and FIO*. */
	if (COMMAND_TYPE(cmd) == 'T')
		return true;
	switch (COMMAND_OF(cmd)) {
	case COMMAND(0, 1):	 /* FIBMAP */
	case COMMAND(0, 2):	 /* FIGETBSZ */
	case COMMAND(0x15, 0):	 /* FS_IOC_GETFSUUID */
	case COMMAND(0x15, 1):	 /* FS_IOC_GETFSSYSFSPATH */
	case COMMAND('f', 1):	 /* FS_IOC_GETFLAGS */
	case COMMAND('f', 3):	 /* EXT4_IOC_GETVERSION */
	case COMMAND('f', 11):	 /* FS_IOC_FIEMAP */
	case COMMAND('f', 21):	 /* FS_IOC_GET_ENCRYPTION_POLICY */
	case COMMAND('f', 22):	 /* FS_IOC_GET_ENCRYPTION_POLICY_EX */
	case COMMAND('f', 134):	 /* FS_IOC_MEASURE_VERITY */
	case COMMAND('f', 135):	 /* FS_IOC_READ_VERITY_METADATA */
	case COMMAND('v', 1):	 /* FS_IOC_GETVERSION */
	case COMMAND('X', 30):	 /* XFS_IOC_DIOINFO */
	case COMMAND('X', 31):	 /* FS_IOC_FSGETXATTR */
	case COMMAND('X', 126):	 /* XFS_IOC_FSGEOMETRY */
	case COMMAND(BTRFS, 25): /* BTRFS_IOC_SUBVOL_GETFLAGS */
	case COMMAND(BTRFS, 31): /* BTRFS_IOC_FS_INFO */
	case COMMAND(BTRFS, 49): /* FS_IOC_GETFSLABEL */
	/* These write, but the kernel itself demands a writable descriptor for them. */
	case COMMAND(BTRFS, 9):	 /* FICLONE */
	case COMMAND(BTRFS, 13): /* FICLONERANGE */
		return true;
	default:
		return false;
	}
}

/* These make and remove names with no other hook, and a snapshot gives every file a new path. */
static __always_inline bool command_changes_subvolumes(__u32 cmd)
{
	switch (COMMAND_OF(cmd)) {
	case COMMAND(BTRFS, 1):	 /* BTRFS_IOC_SNAP_CREATE */
	case COMMAND(BTRFS, 14): /* BTRFS_IOC_SUBVOL_CREATE */
	case COMMAND(BTRFS, 15): /* BTRFS_IOC_SNAP_DESTROY */
	case COMMAND(BTRFS, 23): /* BTRFS_IOC_SNAP_CREATE_V2 */
	case COMMAND(BTRFS, 24): /* BTRFS_IOC_SUBVOL_CREATE_V2 */
	case COMMAND(BTRFS, 63): /* BTRFS_IOC_SNAP_DESTROY_V2 */
		return true;
	default:
		return false;
	}
}

enum command_kind {
	COMMAND_HARMLESS,
	COMMAND_WRITES,
	COMMAND_SUBVOLUME,
	COMMAND_INJECTS
};

/* A device needs no check of write access here, because opening it was judged as a write. */
__noinline int command_classify(__u32 cmd, __u32 type)
{
	if (type == S_IFCHR)
		return command_injects_input(cmd) ? COMMAND_INJECTS : COMMAND_HARMLESS;
	if ((type != S_IFREG && type != S_IFDIR) || command_only_reads(cmd))
		return COMMAND_HARMLESS;
	return command_changes_subvolumes(cmd) ? COMMAND_SUBVOLUME : COMMAND_WRITES;
}

static __always_inline int ioctl_check(struct file *file, __u32 cmd)
{
	const struct session_entry *session = session_acting();
	__u16 type = file->f_inode->i_mode & S_IFMT;
	int kind;

	if (!session)
		return 0;
	kind = command_classify(cmd, type);
	if (kind == COMMAND_HARMLESS)
		return 0;
	if (kind == COMMAND_INJECTS) {
		report_closed(session, OP_TERMINAL,
			      &(struct refusal){ .kind = TARGET_NUMBERS, .numbers = { cmd } });
		return -EPERM;
	}
	if (kind == COMMAND_SUBVOLUME)
		return dentry_refuse(session, file->f_path.dentry, OP_IOCTL);
	return open_file_check(session, file, OP_IOCTL, ACCESS_WRITE, SITE_BUSY);
}

SEC("lsm/file_ioctl")
int BPF_PROG(cordon_file_ioctl, struct file *file, unsigned int cmd)
{
	return ioctl_check(file, cmd);
}

SEC("lsm/file_ioctl_compat")
int BPF_PROG(cordon_file_ioctl_compat, struct file *file, unsigned int cmd)
{
	return ioctl_check(file, cmd);
}
