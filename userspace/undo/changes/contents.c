#include "undo/changes/contents.h"

#include <sys/mman.h>

#include "base/io.h"
#include "undo/changes/git_index.h"
#include "undo/store/attributes.h"

/* A link's target gets a descriptor, so that it can be read as any contents are. */
static int path_open(struct opener *opener, const char *path, mode_t mode, struct extent *ret)
{
	_cleanup_close_ int fd = -1;
	char target[PATH_MAX];
	const char *name;
	ssize_t length;

	if (!S_ISLNK(mode))
		return extent_of_file(opener_open(opener, path, O_RDONLY), ret);
	length = opener_enter_parent(opener, path, 0, &name);
	if (length < 0)
		return (int)length;
	length = readlinkat((int)length, name, target, sizeof(target));
	fd = length < 0 ? -1 : memfd_create("link", MFD_CLOEXEC);
	return fd < 0			       ? -errno :
	       io_write_fd(fd, target, length) ?:
						 extent_of_file(TAKE_FD(fd), ret);
}

int change_open_old(struct changes *changes, const struct change *change, struct extent *ret)
{
	if (change->contents && change->contents->state.keeping >= KEEPS_INLINE)
		return extent_of_version(changes->tree, change->contents, ret);
	if (change->contents || !change->source)
		return -ENODATA;
	return path_open(&changes->opener, change->source, change->state.mode, ret);
}

int change_open_new(struct changes *changes, const struct change *change, struct extent *ret)
{
	return path_open(&changes->opener, change->path, change->now.mode, ret);
}

static int path_read_attributes(struct opener *opener, const char *path, struct buf *out)
{
	_cleanup_close_ int fd = opener_open(opener, path, O_RDONLY);

	return fd < 0 ? fd : attributes_read(fd, out);
}

int change_read_old_attributes(struct changes *changes, const struct change *change,
			       struct buf *out)
{
	struct extent kept;

	if (change->has_source_attributes) {
		buf_add(out, change->source_attributes.at ?: "", change->source_attributes.count);
		return 0;
	}
	if (!change->attributes)
		return change->source ?
			       path_read_attributes(&changes->opener, change->source, out) :
			       0;
	kept = extent_of_attributes(changes->tree, change->attributes);
	return extent_read(&kept, out);
}

bool change_stays_in_place(const struct change *change)
{
	return change->source && streq(change->source, change->path);
}

static bool attributes_differ(struct changes *changes, const struct change *change)
{
	_cleanup_(buf_clear) struct buf old = { 0 }, new = { 0 };

	if (change->state.mode != change->now.mode)
		return true;
	if (!(S_ISREG(change->now.mode) || S_ISDIR(change->now.mode)) ||
	    (!change->attributes && (!change->source || change_stays_in_place(change))) ||
	    change_read_old_attributes(changes, change, &old) < 0 ||
	    path_read_attributes(&changes->opener, change->path, &new) < 0)
		return false;
	return old.count != new.count || (old.count && memcmp(old.at, new.at, old.count) != 0);
}

/* Returns CHANGE_TIMES for an index of git's that stages the same. */
static enum change_kind contents_compare(struct changes *changes, const struct change *change)
{
	_cleanup_(extent_close) struct extent old = EXTENT_CLOSED, new = EXTENT_CLOSED;

	if (!(S_ISREG(change->now.mode) || S_ISLNK(change->now.mode)) ||
	    (!change->contents && change_stays_in_place(change)))
		return CHANGE_NONE;
	if ((change->state.size != change->now.size && !change->now.digest) ||
	    change_open_old(changes, change, &old) < 0 ||
	    change_open_new(changes, change, &new) < 0)
		return CHANGE_CHANGED;
	if (extent_equal(&old, &new))
		return CHANGE_NONE;
	return change->now.digest && change->now.digest == git_index_digest(&old) ? CHANGE_TIMES :
										    CHANGE_CHANGED;
}

void change_classify(struct changes *changes, struct change *change)
{
	const struct file_state *old = &change->state;
	const struct look *now = &change->now;

	/* A socket is of no use without the program that has made it. */
	if (S_ISSOCK(old->mode) && !now->mode)
		return;
	change->has_other_contents = (old->mode & S_IFMT) != (now->mode & S_IFMT);
	if (change->has_other_contents) {
		change->kind = !old->mode ? CHANGE_ADDED :
			       !now->mode ? CHANGE_REMOVED :
					    CHANGE_CHANGED;
		return;
	}
	if (!old->mode)
		return;
	change->kind = contents_compare(changes, change);
	change->has_other_contents = change->kind != CHANGE_NONE;
	if (change->kind != CHANGE_CHANGED && attributes_differ(changes, change))
		change->kind = CHANGE_CHANGED;
	if (!change->kind && change->has_time && !timespec_equal(old->modified, now->modified))
		change->kind = CHANGE_TIMES;
}
