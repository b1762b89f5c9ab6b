#include "config/load/store.h"

#include <libgen.h>
#include <sys/file.h>

#include "base/io.h"
#include "base/path.h"
#include "config/parse/document.h"
#include "config/workspace/trail.h"

#define LOCK_TRIES 1000
#define LOCK_PAUSE_MICROSECONDS 10000

char *store_path(const char *home, const char *name)
{
	_cleanup_free_ char *directory = path_extend(home, "/.config/cordon");

	return path_extend(directory, name);
}

void store_directories(const char *home, struct strv *out)
{
	const char *xdg = getenv("XDG_CONFIG_HOME");

	vec_push(out, store_path(home, ""));
	if (xdg && *xdg == '/')
		strv_take_unique(out, path_extend(xdg, "/cordon"));
}

int store_read(const char *path, struct buf *out, struct diag *diag)
{
	struct stat st;
	int r;

	buf_add_str(out, "");
	r = stat(path, &st) < 0 ? -errno : 0;
	if (r == -ENOENT || r == -ENOTDIR)
		return 0;
	if (r == 0 && !S_ISREG(st.st_mode))
		return diag_fix(diag, diag_set(diag, -EINVAL, "%s is not a regular file", path),
				"move it away");
	r = r ?: io_read_file(AT_FDCWD, path, DOCUMENT_MAX_BYTES, out);
	if (r < 0)
		return diag_fix(diag, diag_set_errno(diag, r, "cannot read %s", path),
				"check its owner, mode and size");
	return 0;
}

/* Nobody can open the file to read, and no session to write, so no session can hold the lock. */
static int try_lock(const char *path)
{
	_cleanup_close_ int fd =
		open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0200);
	struct stat held, named;

	if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0 || fstat(fd, &held) < 0)
		return -errno;
	/* The previous holder may have removed the file since the open. */
	if (stat(path, &named) < 0 || named.st_ino != held.st_ino)
		return -EWOULDBLOCK;
	return TAKE_FD(fd);
}

int store_lock(const char *directory, struct store_lock *ret, struct diag *diag)
{
	_cleanup_free_ char *parent = xstrdup(directory), *path = path_extend(directory, "/.lock");
	int fd;

	mkdir(dirname(parent), 0700);
	fd = mkdir(directory, 0700) == 0 || errno == EEXIST ? try_lock(path) : -errno;
	for (int tries = 0; fd == -EWOULDBLOCK && tries < LOCK_TRIES; tries++) {
		usleep(LOCK_PAUSE_MICROSECONDS);
		fd = try_lock(path);
	}
	if (fd == -EWOULDBLOCK)
		return diag_fix(diag, diag_set(diag, -EBUSY, "%s stays locked", path),
				"end the process that lslocks shows for it, and try again");
	if (fd < 0)
		return diag_fix(diag, diag_set_errno(diag, fd, "cannot write in %s", directory),
				"make it a directory that you can write, and do this outside any "
				"session");
	*ret = (struct store_lock){ TAKE_PTR(path), fd };
	return 0;
}

void store_unlock(struct store_lock *lock)
{
	if (!lock->path)
		return;
	unlink(lock->path);
	close(lock->fd);
	free(TAKE_PTR(lock->path));
}

static int replace_durably(const char *path, const struct buf *text)
{
	_cleanup_free_ char *draft = xasprintf("%s.XXXXXX", path), *copy = xstrdup(path);
	_cleanup_close_ int directory = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	_cleanup_close_ int fd = directory < 0 ? -1 : mkostemp(draft, O_CLOEXEC);
	int r;

	if (fd < 0)
		return -errno;
	r = io_write_fd(fd, text->at, text->count);
	if (r == 0 && (fchmod(fd, 0600) < 0 || fsync(fd) < 0 || rename(draft, path) < 0))
		r = -errno;
	if (r < 0)
		unlink(draft);
	return r ?: fsync(directory) < 0 ? -errno : 0;
}

int store_replace(const char *path, const struct buf *text, struct diag *diag)
{
	_cleanup_(trail_clear) struct trail trail = { 0 };
	int r = trail_follow(path, &trail, diag);

	if (r < 0)
		return r;
	if (text->count > DOCUMENT_MAX_BYTES)
		return diag_fix(diag, diag_set(diag, -EFBIG, "%s is full", path),
				"remove the entries that you no longer need");
	r = replace_durably(trail.end, text);
	if (r < 0)
		return diag_fix(diag, diag_set_errno(diag, r, "cannot write %s", trail.end),
				"check that its directory is writable and has room");
	return 0;
}
