#include "bundle/file.h"

#include <libgen.h>

#include "base/io.h"

static int open_directory_of(const char *path)
{
	_cleanup_free_ char *copy = xstrdup(path);

	return open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int file_read(const char *path, size_t limit, struct buf *out, struct diag *diag)
{
	_cleanup_close_ int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat status;
	int r;

	if (fd < 0 || fstat(fd, &status) < 0)
		return diag_set_errno(diag, -errno, "cannot read %s", path);
	if (!S_ISREG(status.st_mode))
		return diag_set(diag, -EINVAL, "%s is not a regular file", path);
	r = io_read_fd(fd, limit, out);
	if (r == -EFBIG)
		return diag_set(diag, r, "%s is larger than %zu KiB", path, limit >> 10);
	return r < 0 ? diag_set_errno(diag, r, "cannot read %s", path) : 0;
}

static int check_owner(const char *path, struct diag *diag)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return diag_set_errno(diag, -errno, "cannot read %s", path);
	if ((status.st_uid == 0 || status.st_uid == geteuid()) && !(status.st_mode & 022))
		return 0;
	diag_set(diag, -EPERM, "users other than root can change %s", path);
	return diag_fix(diag, -EPERM,
			"check its contents, then run 'chown root' and 'chmod go-w' on it");
}

int file_read_trusted(const char *path, size_t limit, struct buf *out, struct diag *diag)
{
	_cleanup_free_ char *copy = xstrdup(path);
	int r = check_owner(path, diag);

	r = r ?: check_owner(dirname(copy), diag);
	return r ?: file_read(path, limit, out, diag);
}

/* The draft has a fixed name, so that crashes leave one at most. The caller is the only writer. */
int file_replace(const char *path, const char *bytes, size_t length, struct diag *diag)
{
	_cleanup_free_ char *draft = xasprintf("%s.new", path);
	_cleanup_close_ int directory = open_directory_of(path);
	_cleanup_close_ int fd = -1;
	int r;

	unlink(draft);
	if (directory >= 0)
		fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	r = fd < 0 ? -errno : io_write_fd(fd, bytes, length);
	if (r == 0 && (fchmod(fd, 0644) < 0 || fsync(fd) < 0 || rename(draft, path) < 0 ||
		       fsync(directory) < 0))
		r = -errno;
	if (r == 0)
		return 0;
	unlink(draft);
	return diag_fix(diag, diag_set_errno(diag, r, "cannot write %s", path),
			"check that its filesystem is writable and has room");
}

int file_remove(const char *path, struct diag *diag)
{
	_cleanup_close_ int directory = open_directory_of(path);

	if ((directory < 0 || unlink(path) < 0 || fsync(directory) < 0) && errno != ENOENT)
		return diag_set_errno(diag, -errno, "cannot remove %s", path);
	return 0;
}
