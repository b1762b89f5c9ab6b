#include "undo/changes/remake.h"

#include <linux/fs.h>
#include <sys/ioctl.h>

#include "undo/changes/contents.h"
#include "undo/store/attributes.h"

static int extent_fill(const struct extent *old, int fd)
{
	if (ftruncate(fd, 0) < 0)
		return -errno;
	if (!old->is_borrowed && ioctl(fd, FICLONE, old->fd) == 0)
		return 0;
	return extent_copy(old, fd, false);
}

/* Only the owner can set these, and only root can give a file away. So neither is an error. */
static int file_set_attributes(struct changes *changes, const struct change *change, int fd)
{
	const struct file_state *state = &change->state;
	const struct timespec accessed = { .tv_nsec = UTIME_OMIT };
	const struct timespec times[] = { change->attributes || change->source ? state->accessed :
										 accessed,
					  state->modified };
	_cleanup_(buf_clear) struct buf attributes = { 0 };
	bool is_known = change->attributes || (change->source && !change_stays_in_place(change));
	struct stat st;
	int r = 0;

	if (fstat(fd, &st) < 0)
		return -errno;
	if (st.st_uid != geteuid() && geteuid())
		return 0;
	if (is_known) {
		if ((st.st_uid != state->uid || st.st_gid != state->gid) &&
		    fchown(fd, state->uid, state->gid) < 0 && fchown(fd, -1, state->gid) < 0)
			errno = 0;
		if ((st.st_mode & (S_IRUSR | S_IWUSR)) != (S_IRUSR | S_IWUSR))
			fchmod(fd, st.st_mode | S_IRUSR | S_IWUSR);
		r = change_read_old_attributes(changes, change, &attributes) ?:
			    attributes_write(fd, &attributes);
	}
	if (S_ISDIR(st.st_mode))
		r = opener_set_mode(&changes->opener, change->path, state->mode) ?: r;
	else if (fchmod(fd, state->mode & ALLPERMS) < 0)
		r = -errno;
	if (change->has_time && futimens(fd, times) < 0)
		r = -errno;
	return r;
}

static int name_set_times(const struct change *change, int directory, const char *name)
{
	const struct timespec times[] = { change->state.accessed, change->state.modified };

	return utimensat(directory, name, times, AT_SYMLINK_NOFOLLOW) < 0 ? -errno : 0;
}

static int name_set_attributes(struct changes *changes, const struct change *change,
			       const char *path)
{
	_cleanup_close_ int fd = -1;
	const char *name;
	int directory;

	if (S_ISLNK(change->state.mode) || S_ISSOCK(change->state.mode)) {
		directory = opener_enter_parent(&changes->opener, path, 0, &name);
		return directory < 0 ? directory : name_set_times(change, directory, name);
	}
	fd = opener_open(&changes->opener, path, O_RDONLY);
	return fd < 0 ? fd : file_set_attributes(changes, change, fd);
}

int remake_file(struct changes *changes, const struct change *change, const char *path)
{
	_cleanup_(extent_close) struct extent old = EXTENT_CLOSED;
	_cleanup_(buf_clear) struct buf target = { 0 };
	mode_t mode = change->state.mode;
	_cleanup_close_ int fd = -1;
	const char *name;
	int r = S_ISFIFO(mode) ? 0 : change_open_old(changes, change, &old), directory;

	r = r ?: S_ISLNK(mode) ? extent_read(&old, &target) : 0;
	if (r < 0)
		return r;
	directory = opener_enter_parent(&changes->opener, path, S_IWUSR, &name);
	if (directory < 0)
		return directory;
	if (!S_ISREG(mode)) {
		r = S_ISLNK(mode) ? symlinkat(target.at ?: "", directory, name) :
				    mkfifoat(directory, name, 0600);
		return r < 0 ? -errno : name_set_attributes(changes, change, path);
	}
	fd = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return fd < 0 ? -errno : extent_fill(&old, fd) ?: file_set_attributes(changes, change, fd);
}

int remake_in_place(struct changes *changes, const struct change *change)
{
	_cleanup_(extent_close) struct extent old = EXTENT_CLOSED, new = EXTENT_CLOSED;

	if (!change->has_other_contents || !S_ISREG(change->state.mode) || !change->contents)
		return name_set_attributes(changes, change, change->path);
	return change_open_old(changes, change, &old) ?:
		       extent_of_file(opener_open(&changes->opener, change->path, O_WRONLY), &new) ?:
		       extent_fill(&old, new.fd) ?:
						   file_set_attributes(changes, change, new.fd);
}
