/*
 * Only /proc files that take no lock of the process are read. /proc/PID/stat waits for an exec,
 * which a user can stall on a FUSE file.
 */
#include "daemon/api/peer.h"

#include <sys/mman.h>
#include <sys/pidfd.h>

#include "base/io.h"
#include "base/pidfd.h"

#define MOUNTINFO_MAX_BYTES (256U << 10)

int peer_identify(const struct maps *maps, int fd, bool is_control, struct peer *ret)
{
	socklen_t size = sizeof(ret->credentials);

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &ret->credentials, &size) < 0)
		return -errno;
	if (maps_get_socket_mark(maps, fd, &ret->mark) < 0 || ret->mark.role != SOCKET_ACCEPTED)
		return -EPERM;
	ret->is_privileged = is_control && !ret->mark.session;
	return 0;
}

/* The kernel escapes newlines in a process's name, so no line can be forged. */
_printf_(2, 3) static bool status_has(const struct buf *status, const char *format, ...)
{
	_cleanup_free_ char *line = NULL;
	va_list args;

	va_start(args, format);
	line = xvasprintf(format, args);
	va_end(args);
	return strstr(status->at, line);
}

/* If the pid was reused, it is at worst another process of the same user. */
static int peer_open(const struct peer *peer, struct buf *status, struct diag *diag)
{
	_cleanup_free_ char *path = xasprintf("/proc/%d/status", peer->credentials.pid);
	_cleanup_close_ int pidfd = pidfd_open(peer->credentials.pid, 0);
	uid_t uid = peer->credentials.uid;
	int r = pidfd < 0 ? -errno : io_read_file(AT_FDCWD, path, 1 << 20, status);

	if (r < 0 || !pidfd_is_alive(pidfd))
		return diag_set_errno(diag, r ?: -ESRCH, "cannot find the calling process");
	if (!status_has(status, "\nUid:\t%u\t%u\t%u\t%u\n", uid, uid, uid, uid))
		return diag_fix(diag,
				diag_set(diag, -EPERM, "the caller has more than one user id"),
				"do not run cordon from a setuid program");
	return TAKE_FD(pidfd);
}

static bool link_is_same(pid_t pid, const char *name)
{
	_cleanup_free_ char *own_path = xasprintf("/proc/self/%s", name);
	_cleanup_free_ char *path = xasprintf("/proc/%d/%s", pid, name);
	char own[64] = "", other[64] = "";

	return readlink(own_path, own, sizeof(own) - 1) > 0 &&
	       readlink(path, other, sizeof(other) - 1) > 0 && streq(own, other);
}

/* Whether the host shows the same files at this mount's path. */
static bool host_agrees(const struct mounts *host, const struct mount *mount)
{
	_cleanup_(strv_clear) struct strv names = { 0 };

	if (streq(mount->type, "proc") || streq(mount->type, "sysfs"))
		return true;
	mounts_names_inside(host, mount->device, mount->root, &names);
	return strv_contains(&names, mount->point);
}

/* A user can make a namespace with any number of mounts, so this reads a bounded copy. */
static int peer_load_mounts(pid_t pid, struct mounts *ret)
{
	_cleanup_free_ char *path = xasprintf("/proc/%d/mountinfo", pid);
	_cleanup_close_ int copy = memfd_create("mountinfo", MFD_CLOEXEC);
	_cleanup_free_ char *copy_path = xasprintf("/proc/self/fd/%d", copy);
	_cleanup_(buf_clear) struct buf text = { 0 };
	int r = copy < 0 ? -EMFILE : io_read_file(AT_FDCWD, path, MOUNTINFO_MAX_BYTES, &text);

	r = r ?: io_write_fd(copy, text.at, text.count);
	return r ?: mounts_load(copy_path, ret);
}

/* The kernel judges by the host's paths, so rules that were resolved in another view would miss. */
static int peer_check_view(const struct mounts *host, pid_t pid, struct diag *diag)
{
	_cleanup_(mounts_clear) struct mounts mounts = { 0 };
	const char *foreign = NULL;

	if (!link_is_same(pid, "root"))
		foreign = "/";
	else if (link_is_same(pid, "ns/mnt"))
		return 0;
	else if (peer_load_mounts(pid, &mounts) < 0 || !mounts.count)
		foreign = "/";
	vec_foreach(mount, &mounts)
		if (!foreign && !host_agrees(host, mount))
			foreign = mount->point;
	if (!foreign)
		return 0;
	diag_set(diag, -EXDEV,
		 "%s is not the same here as on the host, so rules could miss their files",
		 foreign);
	return diag_fix(diag, -EXDEV,
			"run cordon outside the container, chroot or mount namespace");
}

int peer_open_launcher(const struct peer *peer, const struct mounts *host, struct diag *diag)
{
	_cleanup_(buf_clear) struct buf status = { 0 };
	_cleanup_close_ int pidfd = peer_open(peer, &status, diag);
	int r = pidfd < 0 ? pidfd : peer_check_view(host, peer->credentials.pid, diag);

	return r < 0 ? r : TAKE_FD(pidfd);
}

int peer_open_entrant(const struct peer *peer, pid_t launcher, struct diag *diag)
{
	_cleanup_(buf_clear) struct buf status = { 0 };
	_cleanup_close_ int pidfd = peer_open(peer, &status, diag);

	if (pidfd < 0)
		return pidfd;
	if (!status_has(&status, "\nPPid:\t%d\n", launcher))
		return diag_set(diag, -EPERM, "only a child of the launcher may enter its session");
	/* Both of these belong to a thread, and the file shows only the first. */
	if (!status_has(&status, "\nThreads:\t1\n") || !status_has(&status, "\nNoNewPrivs:\t1\n") ||
	    !status_has(&status, "\nCapPrm:\t%016d\n", 0))
		return diag_set(diag, -EPERM,
				"a process enters a session with one thread, no_new_privs and no "
				"capabilities");
	return TAKE_FD(pidfd);
}

bool peer_is_in(const struct peer *peer, const struct cgroup_tree *tree, const char *cgroup)
{
	_cleanup_free_ char *path = xasprintf("/proc/%d/cgroup", peer->credentials.pid);
	_cleanup_free_ char *line =
		xasprintf("\n0::/%s/%s/" CGROUP_RUN "\n", basename(tree->path), cgroup);
	_cleanup_(buf_clear) struct buf text = { 0 };

	buf_add_char(&text, '\n');
	return io_read_file(AT_FDCWD, path, 1 << 20, &text) == 0 && strstr(text.at, line);
}
