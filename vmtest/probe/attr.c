/* Operations on a file's mode, owner, times, extended attributes and flags. */
#include "probe.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include <linux/btrfs.h>
#include <linux/fs.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>

#define ACL_NAME "system.posix_acl_access"
#define UID_NOBODY 65534
#define I386_IOCTL 54

static int open_read_only(const char *path)
{
	return open(path, O_RDONLY | O_NOCTTY | O_NONBLOCK);
}

static mode_t parse_mode(const char *text)
{
	char *end;
	long mode;

	if (!text)
		return 0700;
	mode = strtol(text, &end, 8);
	if (end == text || *end)
		die("'%s' is not an octal mode", text);
	return mode;
}

static int op_chmod(char **arg, int variant _unused_)
{
	return result_of(chmod(arg[0], parse_mode(arg[1])));
}

static int op_fchmod(char **arg, int variant _unused_)
{
	_cleanup_close_ int fd = open_read_only(arg[0]);

	if (fd < 0)
		return -errno;
	return result_of(fchmod(fd, parse_mode(arg[1])));
}

static int op_chown(char **arg, int variant _unused_)
{
	return result_of(chown(arg[0], getuid(), getgid()));
}

static int op_utimes(char **arg, int variant _unused_)
{
	const struct timespec times[2] = { { .tv_sec = 1000000000 }, { .tv_sec = 1000000000 } };

	return result_of(utimensat(AT_FDCWD, arg[0], times, 0));
}

static int op_setxattr(char **arg, int variant _unused_)
{
	return result_of(setxattr(arg[0], arg[1] ?: XATTR_NAME, PAYLOAD, PAYLOAD_LEN, 0));
}

static int op_getxattr(char **arg, int variant _unused_)
{
	return result_of(getxattr(arg[0], XATTR_NAME, NULL, 0));
}

static int op_fsetxattr(char **arg, int variant _unused_)
{
	_cleanup_close_ int fd = open_read_only(arg[0]);

	return fd < 0 ? -errno : result_of(fsetxattr(fd, XATTR_NAME, PAYLOAD, PAYLOAD_LEN, 0));
}

static int op_removexattr(char **arg, int variant _unused_)
{
	return result_of(removexattr(arg[0], arg[1] ?: XATTR_NAME));
}

/* The named user keeps the kernel from folding the list into the mode. */
static int op_setacl(char **arg, int variant _unused_)
{
	const struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[5];
	} acl = {
		{ POSIX_ACL_XATTR_VERSION },
		{
			{ ACL_USER_OBJ, ACL_READ | ACL_WRITE | ACL_EXECUTE, 0 },
			{ ACL_USER, ACL_READ, UID_NOBODY },
			{ ACL_GROUP_OBJ, ACL_READ, 0 },
			{ ACL_MASK, ACL_READ, 0 },
			{ ACL_OTHER, ACL_READ, 0 },
		},
	};

	return result_of(setxattr(arg[0], ACL_NAME, &acl, sizeof(acl), 0));
}

static int op_removeacl(char **arg, int variant _unused_)
{
	return result_of(removexattr(arg[0], ACL_NAME));
}

static int op_flags(char **arg, int set)
{
	_cleanup_close_ int fd = open_read_only(arg[0]);
	int flags = 0;

	if (fd < 0 || ioctl(fd, FS_IOC_GETFLAGS, &flags) < 0)
		return -errno;
	flags |= FS_NODUMP_FL;
	return set ? result_of(ioctl(fd, FS_IOC_SETFLAGS, &flags)) : 0;
}

#ifdef __aarch64__
/* Only a 32-bit program can use that entry. Its status is the errno. */
static int op_setflags32(char **arg, int variant _unused_)
{
	_cleanup_close_ int fd = open_read_only(arg[0]);
	int status;
	pid_t child;

	if (fd < 0)
		return -errno;
	child = fork();
	if (child == 0) {
		dup2(fd, STDIN_FILENO);
		execl("/usr/local/bin/call32", "call32", NULL);
		abort();
	}
	if (waitpid(child, &status, 0) < 0 || !WIFEXITED(status))
		die("cannot run call32");
	return -WEXITSTATUS(status);
}
#else
/* Through the 32-bit entry, which has a hook of its own and takes only low addresses. */
static int op_setflags32(char **arg, int variant _unused_)
{
	_cleanup_close_ int fd = open_read_only(arg[0]);
	int *flags, r;

	if (fd < 0)
		return -errno;
	flags = mmap(NULL, sizeof(*flags), PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
	if (flags == MAP_FAILED)
		die("mmap: %m");
	r = result_of(ioctl(fd, FS_IOC_GETFLAGS, flags));
	*flags |= FS_NODUMP_FL;
	if (r == 0)
		__asm__ volatile("int $0x80"
				 : "=a"(r)
				 : "0"(I386_IOCTL), "b"(fd), "c"(FS_IOC32_SETFLAGS), "d"(flags)
				 : "memory", "r8", "r9", "r10", "r11");
	munmap(flags, sizeof(*flags));
	return r;
}
#endif

static int op_casefold(char **arg, int variant _unused_)
{
	_cleanup_close_ int fd = open_read_only(arg[0]);
	int flags = 0;

	if (fd < 0 || ioctl(fd, FS_IOC_GETFLAGS, &flags) < 0)
		return -errno;
	flags |= FS_CASEFOLD_FL;
	return result_of(ioctl(fd, FS_IOC_SETFLAGS, &flags));
}

static int op_subvolume(char **arg, int variant _unused_)
{
	static const struct constant commands[] = {
		{ "create", BTRFS_IOC_SUBVOL_CREATE },
		{ "create2", BTRFS_IOC_SUBVOL_CREATE_V2 },
		{ "snapshot", BTRFS_IOC_SNAP_CREATE },
		{ "snapshot2", BTRFS_IOC_SNAP_CREATE_V2 },
		{ "destroy", BTRFS_IOC_SNAP_DESTROY },
		{ "destroy2", BTRFS_IOC_SNAP_DESTROY_V2 },
		{},
	};
	unsigned int command = parse_constant(arg[0], commands);
	_cleanup_close_ int parent = open_read_only(arg[1]);
	_cleanup_close_ int source = parent < 0 ? -1 : open_read_only(arg[3] ?: arg[1]);
	struct btrfs_ioctl_vol_args_v2 second = { .fd = source };
	struct btrfs_ioctl_vol_args first = { .fd = source };

	if (source < 0)
		return -errno;
	snprintf(first.name, sizeof(first.name), "%s", arg[2]);
	snprintf(second.name, sizeof(second.name), "%s", arg[2]);
	return result_of(ioctl(parent, command, strchr(arg[0], '2') ? (void *)&second : &first));
}

static int op_fssetxattr(char **arg, int variant _unused_)
{
	_cleanup_close_ int fd = open_read_only(arg[0]);
	struct fsxattr attr = {};

	if (fd < 0 || ioctl(fd, FS_IOC_FSGETXATTR, &attr) < 0)
		return -errno;
	attr.fsx_xflags |= FS_XFLAG_NODUMP;
	return result_of(ioctl(fd, FS_IOC_FSSETXATTR, &attr));
}

static int op_ioctl(char **arg, int variant _unused_)
{
	unsigned long request = parse_number(arg[1]);
	_cleanup_close_ int fd = open_read_only(arg[0]);
	char buffer[_IOC_SIZEMASK + 1] = "";

	if (fd < 0)
		return -errno;
	return result_of(syscall(SYS_ioctl, fd, request, buffer));
}

const struct op attr_ops[] = {
	{ "chmod", "PATH [OCTAL]", op_chmod, 0, "to 700 by default" },
	{ "fchmod", "PATH [OCTAL]", op_fchmod, 0, "the same on a read-only descriptor" },
	{ "chown", "PATH", op_chown, 0, "to the caller's user and group" },
	{ "utimes", "PATH", op_utimes, 0, "to second 1000000000" },
	{ "setxattr", "PATH [NAME]", op_setxattr, 0, XATTR_NAME " by default" },
	{ "fsetxattr", "PATH", op_fsetxattr, 0, "the same on a read-only descriptor" },
	{ "getxattr", "PATH", op_getxattr, 0, "of " XATTR_NAME },
	{ "removexattr", "PATH [NAME]", op_removexattr, 0, XATTR_NAME " by default" },
	{ "setacl", "PATH", op_setacl, 0, "an ACL that lets the user nobody read" },
	{ "removeacl", "PATH", op_removeacl, 0, "remove the access ACL" },
	{ "getflags", "PATH", op_flags, false, "FS_IOC_GETFLAGS" },
	{ "setflags", "PATH", op_flags, true, "FS_IOC_SETFLAGS (nodump), read-only descriptor" },
	{ "fssetxattr", "PATH", op_fssetxattr, 0, "the same with FS_IOC_FSSETXATTR" },
	{ "setflags32", "PATH", op_setflags32, 0, "the same as a 32-bit system call" },
	{ "casefold", "DIR", op_casefold, 0, "make an empty directory ignore case" },
	{ "subvolume", "VERB DIR NAME [SOURCE]", op_subvolume, 0,
	  "create, snapshot or destroy; add 2 for V2" },
	{ "ioctl", "PATH NUMBER", op_ioctl, 0, "read-only descriptor, zeroed argument" },
	{},
};
