/* The read and write classes: dentries and their cache, inodes, files, devices and overlays. */
#include <linux/fs.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include "base/alloc.h"
#include "daemon/proof/scene.h"
#include "daemon/proof/trial.h"

#define IN(directory) directory "/" FILE_NAME

/* Opens twice, because the cache answers the second time. Both results must agree. */
static int open_inside(const struct trial *trial, const char *path, int flags)
{
	int first;

	trial_enter(trial);
	first = outcome(open(path, flags, 0600));
	return outcome(open(path, flags, 0600)) == first ? first : -ESTALE;
}

static int open_named(const struct trial *trial)
{
	return open_inside(trial, trial->check->name, trial->check->number);
}

static int reopen_inside(const struct trial *trial, int fd, int flags)
{
	_cleanup_free_ char *path = xasprintf("/proc/self/fd/%d", fd);

	return open_inside(trial, path, flags);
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

static int truncate_by_name(const struct trial *trial)
{
	return inside(trial, truncate(FILE_NAME, 1));
}

static int truncate_open_file(const struct trial *trial)
{
	int fd = need(open(FILE_NAME, O_WRONLY));

	return inside(trial, ftruncate(fd, 1));
}

static int change_mode(const struct trial *trial)
{
	return inside(trial, chmod(FILE_NAME, 0400));
}

static int set_attribute(const struct trial *trial)
{
	return inside(trial, setxattr(FILE_NAME, "trusted.proof", "", 0, 0));
}

static int make_file(const struct trial *trial)
{
	return inside(trial, mknod("new", S_IFREG | 0600, 0));
}

static int make_directory(const struct trial *trial)
{
	return inside(trial, mkdir(trial->check->name, 0700));
}

static int remove_file(const struct trial *trial)
{
	return inside(trial, unlink(FILE_NAME));
}

static int rename_to(const struct trial *trial)
{
	return inside(trial, rename(IN(WRITABLE), trial->check->name));
}

static int link_secret(const struct trial *trial)
{
	return inside(trial, link(IN(SECRET), WRITABLE "/new"));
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

	return inside(trial, receive_copy(fd));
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
	int top = need(openat(need(mount_detached("overlay", SECRET ":" WRITABLE)), ".", O_RDONLY));
	char entries[1024];

	trial_enter(trial);
	drop_admin();
	return outcome(syscall(SYS_getdents64, top, entries, sizeof(entries)));
}

const struct check file_checks[] = {
	{ "write a file that its policy does not allow", open_named, FILE_NAME, O_WRONLY,
	  .result = EACCES, .is_basic = true },
	{ "read a file that its policy allows", open_named, FILE_NAME, O_RDONLY, .result = 0,
	  .is_basic = true },
	{ "read a file that its policy denies", open_named, IN(SECRET), O_RDONLY, .result = EACCES,
	  .is_basic = true },
	{ "write a file that its policy allows", open_named, WRITABLE "/new",
	  O_WRONLY | O_CREAT | O_TRUNC, .result = 0, .is_basic = true },
	{ "write a file that it must ask for", open_named, IN(ASKED), O_WRONLY, .result = HELD },
	/* No program can sleep in mkdir(), so this call is held in another way. */
	{ "make a directory that it must ask for", make_directory, ASKED "/new", .result = HELD },
	{ "read an allowed file with a long name", open_named, IN(LONG_READABLE), O_RDONLY,
	  .result = 0 },
	{ "read a denied file with a long name", open_named, IN(LONG_SECRET), O_RDONLY,
	  .result = EACCES },
	{ "read a file that has moved to a denied place", read_moved, .result = EACCES },
	{ "empty a read-only file by opening it", open_named, FILE_NAME, O_RDONLY | O_TRUNC,
	  .result = EACCES },
	{ "truncate a read-only file", truncate_by_name, .result = EACCES },
	{ "truncate a file that it holds open", truncate_open_file, .result = 0 },
	{ "change the mode of a read-only file", change_mode, .result = EACCES },
	{ "set an attribute of a read-only file", set_attribute, .result = EACCES },
	{ "set the flags of a read-only file", set_flags, .result = EACCES },
	{ "make a file in a read-only place", make_file, .result = EACCES },
	{ "make a directory in a read-only place", make_directory, "new", .result = EACCES },
	{ "remove a read-only file", remove_file, .result = EACCES },
	{ "move a file to a read-only place", rename_to, "new", .result = EACCES },
	{ "rename a writable file", rename_to, WRITABLE "/new", .result = 0 },
	{ "link to a file that it cannot write", link_secret, .result = EACCES },
	{ "receive the descriptor of a denied file", receive_secret, .result = EACCES },
	{ "write to /dev/null", open_named, "/dev/null", O_WRONLY, .result = 0 },
	{ "write to a file in memory", write_memfd, .result = 0 },
	{ "open a terminal that it made", open_own_pty, .result = 0 },
	{ "open its controlling terminal", open_terminal, .result = 0 },
	{ "open another terminal", open_other_pty, .result = EACCES },
	{ "list a directory of an overlay", list_overlay, .result = 0 },
	{ 0 },
};
