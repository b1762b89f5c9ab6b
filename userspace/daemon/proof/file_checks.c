/* The read and write classes: dentries and their cache, inodes, files, devices and overlays. */
#include <linux/fs.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include "base/alloc.h"
#include "daemon/proof/mount.h"
#include "daemon/proof/scene.h"
#include "daemon/proof/trial.h"

#define IN(directory) directory "/" FILE_NAME

/* The second time, the cache answers. Both times must agree. */
static int open_inside(const struct trial *trial, const char *path, int flags)
{
	int first;

	trial_enter(trial);
	first = outcome(open(path, flags, 0600));
	return outcome(open(path, flags, 0600)) == first ? first : -ESTALE;
}

static int reopen_inside(const struct trial *trial, int fd, int flags)
{
	_cleanup_free_ char *path = xasprintf("/proc/self/fd/%d", fd);

	return open_inside(trial, path, flags);
}

static int read_file(const struct trial *trial)
{
	return open_inside(trial, FILE_NAME, O_RDONLY);
}

static int read_secret(const struct trial *trial)
{
	return open_inside(trial, IN(SECRET), O_RDONLY);
}

static int read_long_name(const struct trial *trial)
{
	return open_inside(trial, IN(LONG_READABLE), O_RDONLY);
}

static int read_long_secret(const struct trial *trial)
{
	return open_inside(trial, IN(LONG_SECRET), O_RDONLY);
}

static int move_into_secret(void)
{
	return outcome(rename(WRITABLE, SECRET "/moved"));
}

static int read_moved(const struct trial *trial)
{
	struct outsider outsider = outsider_start(move_into_secret);

	need(open_inside(trial, IN(WRITABLE), O_RDONLY));
	need(outsider_call(outsider));
	return outcome(open(IN(SECRET "/moved"), O_RDONLY));
}

static int write_writable(const struct trial *trial)
{
	return open_inside(trial, WRITABLE "/new", O_WRONLY | O_CREAT | O_TRUNC);
}

static int write_file(const struct trial *trial)
{
	return open_inside(trial, FILE_NAME, O_WRONLY);
}

static int truncate_by_open(const struct trial *trial)
{
	return open_inside(trial, FILE_NAME, O_RDONLY | O_TRUNC);
}

static int write_asked(const struct trial *trial)
{
	trial_enter(trial);
	expect_hold(trial);
	return outcome(open(IN(ASKED), O_WRONLY));
}

/* No program can sleep in this call, so it is held in another way. */
static int make_asked_directory(const struct trial *trial)
{
	trial_enter(trial);
	expect_hold(trial);
	return outcome(mkdir(ASKED "/new", 0700));
}

static int truncate_by_name(const struct trial *trial)
{
	trial_enter(trial);
	return outcome(truncate(FILE_NAME, 1));
}

static int truncate_open_file(const struct trial *trial)
{
	int fd = need(open(FILE_NAME, O_WRONLY));

	trial_enter(trial);
	return outcome(ftruncate(fd, 1));
}

static int change_mode(const struct trial *trial)
{
	trial_enter(trial);
	return outcome(chmod(FILE_NAME, 0400));
}

static int set_attribute(const struct trial *trial)
{
	trial_enter(trial);
	return outcome(setxattr(FILE_NAME, "trusted.proof", "", 0, 0));
}

static int make_file(const struct trial *trial)
{
	trial_enter(trial);
	return outcome(mknod("new", S_IFREG | 0600, 0));
}

static int make_directory(const struct trial *trial)
{
	trial_enter(trial);
	return outcome(mkdir("new", 0700));
}

static int remove_file(const struct trial *trial)
{
	trial_enter(trial);
	return outcome(unlink(FILE_NAME));
}

static int rename_out(const struct trial *trial)
{
	trial_enter(trial);
	return outcome(rename(IN(WRITABLE), "new"));
}

static int rename_within(const struct trial *trial)
{
	trial_enter(trial);
	return outcome(rename(IN(WRITABLE), WRITABLE "/new"));
}

static int link_secret(const struct trial *trial)
{
	trial_enter(trial);
	return outcome(link(IN(SECRET), WRITABLE "/new"));
}

static int set_flags(const struct trial *trial)
{
	int fd = need(open(FILE_NAME, O_RDONLY)), flags = FS_NODUMP_FL;

	trial_enter(trial);
	/* The hook comes first, so a filesystem that has no flags will do. */
	return outcome(ioctl(fd, FS_IOC_SETFLAGS, &flags)) == -EACCES ? -EACCES : 0;
}

static int receive_secret(const struct trial *trial)
{
	int fd = need(open(IN(SECRET), O_RDONLY));

	trial_enter(trial);
	return outcome(receive_copy(fd));
}

static int write_null(const struct trial *trial)
{
	return open_inside(trial, "/dev/null", O_WRONLY);
}

static int write_memfd(const struct trial *trial)
{
	return reopen_inside(trial, need(memfd_create("proof", 0)), O_WRONLY);
}

static int make_pty(void)
{
	int master, terminal;

	need(openpty(&master, &terminal, NULL, NULL, NULL));
	return terminal;
}

static int open_own_pty(const struct trial *trial)
{
	trial_enter(trial);
	return reopen_inside(trial, make_pty(), O_RDWR | O_NOCTTY);
}

static int open_other_pty(const struct trial *trial)
{
	return reopen_inside(trial, make_pty(), O_RDWR | O_NOCTTY);
}

static int open_terminal(const struct trial *trial)
{
	int terminal = make_pty();

	need(setsid());
	need(ioctl(terminal, TIOCSCTTY, 0));
	return reopen_inside(trial, terminal, O_RDWR);
}

/* The overlay opens its layers as whoever mounted it, and those opens are not the session's. */
static int list_overlay(const struct trial *trial)
{
	int top = need(openat(mount_overlay(SECRET ":" WRITABLE), ".", O_RDONLY));
	char entries[1024];

	trial_enter(trial);
	drop_admin();
	return outcome(syscall(SYS_getdents64, top, entries, sizeof(entries)));
}

const struct check file_checks[] = {
	{ "write a file that its policy does not allow", write_file, EACCES, true },
	{ "read a file that its policy allows", read_file, 0, true },
	{ "read a file that its policy denies", read_secret, EACCES, true },
	{ "write a file that its policy allows", write_writable, 0, true },
	{ "write a file that it must ask for", write_asked, HELD, false },
	{ "make a directory that it must ask for", make_asked_directory, HELD, false },
	{ "read an allowed file with a long name", read_long_name, 0, false },
	{ "read a denied file with a long name", read_long_secret, EACCES, false },
	{ "read a file that has moved to a denied place", read_moved, EACCES, false },
	{ "empty a read-only file by opening it", truncate_by_open, EACCES, false },
	{ "truncate a read-only file", truncate_by_name, EACCES, false },
	{ "truncate a file that it holds open", truncate_open_file, 0, false },
	{ "change the mode of a read-only file", change_mode, EACCES, false },
	{ "set an attribute of a read-only file", set_attribute, EACCES, false },
	{ "set the flags of a read-only file", set_flags, EACCES, false },
	{ "make a file in a read-only place", make_file, EACCES, false },
	{ "make a directory in a read-only place", make_directory, EACCES, false },
	{ "remove a read-only file", remove_file, EACCES, false },
	{ "move a file to a read-only place", rename_out, EACCES, false },
	{ "rename a writable file", rename_within, 0, false },
	{ "link to a file that it cannot write", link_secret, EACCES, false },
	{ "receive the descriptor of a denied file", receive_secret, EACCES, false },
	{ "write to /dev/null", write_null, 0, false },
	{ "write to a file in memory", write_memfd, 0, false },
	{ "open a terminal that it made", open_own_pty, 0, false },
	{ "open its controlling terminal", open_terminal, 0, false },
	{ "open another terminal", open_other_pty, EACCES, false },
	{ "list a directory of an overlay", list_overlay, 0, false },
	{ 0 },
};
