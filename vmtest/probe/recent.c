/* Calls that are newer than the build machine's headers, and so go by their numbers. */
#include "probe.h"

#include <sched.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mount.h>

#define NR_SETXATTRAT 463
#define NR_GETXATTRAT 464
#define NR_REMOVEXATTRAT 466
#define NR_OPEN_TREE_ATTR 467
#define NR_FILE_GETATTR 468
#define NR_FILE_SETATTR 469

#define XFLAG_NODUMP 0x80
#define OPEN_EMPTY_PATH (1 << 26)
#define TREE_NAMESPACE 2
#define EXECVE_CHECK 0x10000
#define PIDFD_MOUNT_NAMESPACE _IO(0xff, 3)
#define NSFS_ROOT (-10003)

union handle {
	struct file_handle head;
	char bytes[sizeof(struct file_handle) + MAX_HANDLE_SZ];
};

static int op_xattrat(char **arg, int number)
{
	char value[] = PAYLOAD;
	struct {
		uint64_t value;
		uint32_t size, flags;
	} args = { (uintptr_t)value, PAYLOAD_LEN, 0 };

	return result_of(syscall(number, AT_FDCWD, arg[0], 0, XATTR_NAME, &args, sizeof(args)));
}

static int op_file_attr(char **arg, int number)
{
	uint64_t attr[3] = { XFLAG_NODUMP };

	return result_of(syscall(number, AT_FDCWD, arg[0], attr, sizeof(attr), 0));
}

static int op_open_empty(char **arg, int variant _unused_)
{
	_cleanup_close_ int fd = open(arg[0], O_PATH);

	return fd < 0 ? -errno :
			result_of_fd(openat(fd, "", parse_open_mode(arg[1]) | OPEN_EMPTY_PATH));
}

static int op_open_tree_attr(char **arg, int variant _unused_)
{
	struct mount_attr attr = { .attr_set = MOUNT_ATTR_NOSUID };
	_cleanup_close_ int tree = (int)syscall(NR_OPEN_TREE_ATTR, AT_FDCWD, arg[0],
						OPEN_TREE_CLONE, &attr, sizeof(attr));

	return tree < 0 ? -errno : result_of_fd(openat(tree, arg[1], O_RDONLY));
}

static int op_open_tree_namespace(char **arg, int variant _unused_)
{
	return result_of_fd(open_tree(AT_FDCWD, arg[0], TREE_NAMESPACE));
}

static int op_overlay_layer(char **arg, int variant _unused_)
{
	_cleanup_close_ int layer = open(arg[0], O_RDONLY | O_DIRECTORY);
	_cleanup_close_ int context = layer < 0 ? -1 : fsopen("overlay", 0);

	return context < 0 ?
		       -errno :
		       result_of(fsconfig(context, FSCONFIG_SET_FD, "lowerdir+", NULL, layer));
}

static int op_exec_check(char **arg, int variant _unused_)
{
	char *argv[] = { arg[0], NULL };

	return result_of(syscall(SYS_execveat, AT_FDCWD, arg[0], argv, environ, EXECVE_CHECK));
}

static int handle_of(int fd, union handle *handle)
{
	handle->head.handle_bytes = MAX_HANDLE_SZ;
	return fd < 0 ? -1 : name_to_handle_at(fd, "", &handle->head, &(int){ 0 }, AT_EMPTY_PATH);
}

static int op_pidfd_handle(char **arg, int action)
{
	_cleanup_close_ int first = (int)syscall(SYS_pidfd_open, parse_number(arg[0]), 0);
	_cleanup_close_ int pidfd = -1;
	union handle handle;

	if (handle_of(first, &handle) < 0)
		return -errno;
	pidfd = open_by_handle_at(first, &handle.head, O_RDONLY);
	if (pidfd < 0)
		return -errno;
	return action == SYS_pidfd_getfd ? result_of_fd(syscall(action, pidfd, 0, 0)) :
					   result_of(syscall(action, pidfd, 0, NULL, 0));
}

static int op_pidfd_namespace(char **arg, int variant _unused_)
{
	_cleanup_close_ int pidfd = (int)syscall(SYS_pidfd_open, parse_number(arg[0]), 0);

	return pidfd < 0 ? -errno : result_of_fd(ioctl(pidfd, PIDFD_MOUNT_NAMESPACE, 0));
}

static int op_save_handle(char **arg, int variant _unused_)
{
	_cleanup_close_ int out = creat(arg[1], 0644);
	_cleanup_close_ int fd = open(arg[0], O_RDONLY);
	union handle handle = {};

	return handle_of(fd, &handle) < 0 ? -errno : result_of(write(out, &handle, sizeof(handle)));
}

static int op_namespace_handle(char **arg, int variant _unused_)
{
	_cleanup_close_ int in = open(arg[0], O_RDONLY);
	union handle handle = {};

	if (read(in, &handle, sizeof(handle)) < 0)
		return -errno;
	return result_of_fd(open_by_handle_at(NSFS_ROOT, &handle.head, O_RDONLY));
}

static int op_syscall(char **arg, int variant _unused_)
{
	return result_of(syscall(parse_number(arg[0]), -1L, -1L, -1L, -1L, -1L, -1L));
}

const struct op recent_ops[] = {
	{ "setxattrat", "PATH", op_xattrat, NR_SETXATTRAT, "of " XATTR_NAME },
	{ "getxattrat", "PATH", op_xattrat, NR_GETXATTRAT, "of " XATTR_NAME },
	{ "removexattrat", "PATH", op_xattrat, NR_REMOVEXATTRAT, "of " XATTR_NAME },
	{ "file-setattr", "PATH", op_file_attr, NR_FILE_SETATTR, "set nodump by path" },
	{ "file-getattr", "PATH", op_file_attr, NR_FILE_GETATTR, "get the flags by path" },
	{ "open-empty", "PATH MODE", op_open_empty, 0, "O_PATH, then again with O_EMPTYPATH" },
	{ "open-tree-attr", "DIR NAME", op_open_tree_attr, 0, "read NAME in a clone" },
	{ "open-tree-namespace", "DIR", op_open_tree_namespace, 0, "a clone in a new namespace" },
	{ "overlay-layer", "DIR", op_overlay_layer, 0, "give an overlay a layer by descriptor" },
	{ "exec-check", "PATH", op_exec_check, 0, "execveat with AT_EXECVE_CHECK" },
	{ "pidfd-handle-kill", "PID", op_pidfd_handle, SYS_pidfd_send_signal,
	  "signal 0 through a pidfd from a handle" },
	{ "pidfd-handle-getfd", "PID", op_pidfd_handle, SYS_pidfd_getfd,
	  "copy descriptor 0 through the same" },
	{ "pidfd-namespace", "PID", op_pidfd_namespace, 0, "PIDFD_GET_MNT_NAMESPACE" },
	{ "save-handle", "PATH FILE", op_save_handle, 0, "write the handle of PATH to FILE" },
	{ "namespace-handle", "FILE", op_namespace_handle, 0, "open a namespace by that handle" },
	{ "syscall", "NUMBER", op_syscall, 0, "with -1 for each argument" },
	{},
};
