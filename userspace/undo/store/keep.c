#include "undo/store/keep.h"

#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>

#include "undo/store/attributes.h"
#include "undo/store/extent.h"
#include "undo/store/opener.h"
#include "undo/store/room.h"

#define DRAFT "draft"

/* The file that is being kept. Its extent is open if it is a regular file or a directory. */
struct original {
	const struct keep_order *order;
	struct stat st;
	struct extent extent;
	bool is_unopened; /* The extent has a directory as O_PATH. */
};

static void original_close(struct original *original)
{
	extent_close(&original->extent);
}

struct file_state file_state_of(const struct stat *st)
{
	return (struct file_state){
		st->st_atim,	     st->st_mtim,
		st->st_ctim,	     S_ISREG(st->st_mode) || S_ISLNK(st->st_mode) ? st->st_size : 0,
		.mode = st->st_mode, st->st_uid,
		st->st_gid,	     .keeping = KEEPS_ATTRIBUTES
	};
}

bool keep_is_done(const struct keep_order *order)
{
	const struct undo_file *file = order->file;
	bool has_contents = S_ISREG(file->type) || S_ISLNK(file->type);

	return file->born > order->checkpoint ||
	       file_version_since(file, order->checkpoint,
				  has_contents && order->need > NEEDS_ATTRIBUTES ?
					  KEEPS_NOTHING :
					  KEEPS_ATTRIBUTES);
}

static bool call_locks_file(const struct keep_order *order)
{
	return order->facts && (order->facts->flags & NOTICE_LOCKS_FILE);
}

static bool may_take_lock(const struct keep_order *order)
{
	return !call_locks_file(order) || (order->facts->flags & NOTICE_CAN_RESTART);
}

static void want_lock(const struct keep_order *order, bool wants)
{
	if (call_locks_file(order))
		__atomic_store_n(&order->channel->needs_locks, wants, __ATOMIC_SEQ_CST);
}

static long filesystem_type(int fd)
{
	struct statfs filesystem;

	return fstatfs(fd, &filesystem) < 0 ? 0 : filesystem.f_type;
}

/* These always show the inode number that the kernel has. Elsewhere the time may have to do. */
static bool numbers_are_true(int directory)
{
	long type = filesystem_type(directory);

	return type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC ||
	       type == TMPFS_MAGIC;
}

static bool original_is_meant(const struct original *original)
{
	const struct notice_facts *facts = original->order->facts;
	const struct stat *st = &original->st;

	return (st->st_mode & S_IFMT) == original->order->file->type &&
	       (!facts || st->st_ino == facts->number ||
		(timespec_nanoseconds(st->st_mtim) == facts->modified &&
		 st->st_mode == facts->mode && !numbers_are_true(original->order->directory)));
}

static int original_open(struct original *original)
{
	const struct keep_order *order = original->order;
	mode_t type = order->file->type;
	int fd = -EACCES;

	/* On btrfs, to open a directory takes its lock. */
	original->is_unopened = S_ISDIR(type) && !may_take_lock(order) &&
				filesystem_type(order->directory) == BTRFS_SUPER_MAGIC;
	if (S_ISREG(type) || S_ISDIR(type))
		fd = name_open(order->directory, order->name,
			       original->is_unopened ? O_PATH : O_RDONLY, false);
	if (fd == -EACCES && (S_ISREG(type) || S_ISDIR(type)) && may_take_lock(order)) {
		want_lock(order, true);
		fd = name_open(order->directory, order->name, O_RDONLY, true);
		want_lock(order, false);
	}
	original->extent.fd = fd;
	if (fd >= 0 ? fstat(fd, &original->st) :
		      fstatat(order->directory, order->name, &original->st, AT_SYMLINK_NOFOLLOW))
		return errno == ENOENT ? -ESTALE : -ENOKEY;
	original->extent.size = original->st.st_size;
	if (order->channel)
		original->extent.progress = (uint64_t *)&order->channel->progress;
	return original_is_meant(original) ? 0 : -ESTALE;
}

/* The type of the latest device is remembered, since most files are on the same one. */
static bool original_is_on(const struct original *original, long type)
{
	static dev_t device;
	static long known;

	if (!known || device != original->st.st_dev)
		known = filesystem_type(original->extent.fd);
	device = original->st.st_dev;
	return known == type;
}

/* The kernel grants a lease for reading only while no descriptor or mapping can write. */
bool file_has_writer(int fd)
{
	/* Whoever opens the file in the meantime causes this signal, which does nothing. */
	fcntl(fd, F_SETSIG, SIGURG);
	if (fcntl(fd, F_SETLEASE, F_RDLCK) < 0)
		return errno == EAGAIN;
	fcntl(fd, F_SETLEASE, F_UNLCK);
	return false;
}

/* A link is a copy only if nothing can write the file once it has lost its name. */
static bool original_link(const struct original *original, int store, const char *name)
{
	const struct keep_order *order = original->order;
	struct stat st;
	int r;

	if (order->need != NEEDS_LAST_CONTENTS || original->st.st_nlink != 1 ||
	    (order->facts ? order->facts->flags & NOTICE_HAS_WRITER :
			    file_has_writer(original->extent.fd)) ||
	    !may_take_lock(order) || fstat(store, &st) < 0 || st.st_dev != original->st.st_dev)
		return false;
	want_lock(order, true);
	r = linkat(order->directory, order->name, store, name, 0);
	want_lock(order, false);
	if (r == 0 && fstatat(store, name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
	    st.st_ino == original->st.st_ino)
		return true;
	unlinkat(store, name, 0);
	return false;
}

static bool original_clone(const struct original *original, int copy)
{
	int r;

	if (!may_take_lock(original->order) || original_is_on(original, EXT4_SUPER_MAGIC) ||
	    original_is_on(original, TMPFS_MAGIC))
		return false;
	want_lock(original->order, true);
	r = ioctl(copy, FICLONE, original->extent.fd);
	want_lock(original->order, false);
	return r == 0;
}

static int copy_create(int store, const char *name)
{
	int fd;

	unlinkat(store, name, 0);
	fd = openat(store, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return fd < 0 ? -errno : fd;
}

/* A file that stays open is kept at each checkpoint, and has often not changed. */
static const struct version *original_find_copy(const struct undo_tree *tree,
						const struct original *original)
{
	_cleanup_(extent_close) struct extent kept = EXTENT_CLOSED;
	const struct version *version = original->order->file->versions;

	while (version && version->state.keeping < KEEPS_INLINE)
		version = version->earlier;
	if (version && version->state.keeping == KEEPS_COPY &&
	    extent_of_version(tree, version, &kept) == 0 && extent_equal(&original->extent, &kept))
		return version;
	return NULL;
}

static int original_check_limits(struct undo_tree *tree, const struct original *original)
{
	const struct keep_order *order = original->order;
	uint64_t size = original->extent.size;

	if (order->max_file && size > order->max_file)
		return -EFBIG;
	return order->max_store ? room_make(tree, size, order->max_store, order->checkpoint) : 0;
}

static int store_error(int error)
{
	return error == -EDQUOT || error == -EFBIG ? -ENOSPC : error;
}

static int original_copy(struct undo_tree *tree, const struct original *original,
			 struct file_state *state)
{
	const struct version *same = original_find_copy(tree, original);
	_cleanup_free_ char *name = copy_name(tree->last_copy + 1);
	int store = tree->journal.directory, r;
	_cleanup_close_ int copy = -1;

	state->keeping = KEEPS_COPY;
	state->copy = same ? same->state.copy : tree->last_copy + 1;
	r = same ? 0 : original_check_limits(tree, original);
	if (same || r < 0)
		return r;
	if (original_link(original, store, name)) {
		state->keeping = KEEPS_LINK;
		return 0;
	}
	copy = copy_create(store, name);
	if (copy >= 0 && original_clone(original, copy))
		r = fdatasync(copy) < 0 ? -errno : 0;
	else
		r = copy < 0 ? copy : extent_copy(&original->extent, copy, true);
	if (r < 0)
		unlinkat(store, name, 0);
	return store_error(r);
}

static int original_add_contents(struct undo_tree *tree, struct original *original,
				 struct file_state *state, struct buf *body)
{
	const struct keep_order *order = original->order;
	char target[PATH_MAX];
	ssize_t length;
	int r;

	if (S_ISLNK(state->mode)) {
		length = readlinkat(order->directory, order->name, target, sizeof(target));
		if (length < 0)
			return -ESTALE;
		buf_add(body, target, length);
		state->size = length;
		state->keeping = KEEPS_INLINE;
		return 0;
	}
	if (!S_ISREG(state->mode) || order->need == NEEDS_ATTRIBUTES ||
	    (order->need == NEEDS_SMALL_CONTENTS &&
	     (state->size > KEEP_INLINE_BYTES || original->extent.fd < 0 ||
	      original_check_limits(tree, original) < 0)))
		return 0;
	if (original->extent.fd < 0 && state->size)
		return -ENOKEY;
	original->extent.needs_mapping =
		state->size && call_locks_file(order) && original_is_on(original, XFS_SUPER_MAGIC);
	if (state->size > KEEP_INLINE_BYTES)
		return original_copy(tree, original, state);
	state->keeping = KEEPS_INLINE;
	r = original_check_limits(tree, original) ?: extent_read(&original->extent, body);
	return r == -EIO ? -ENOKEY : r;
}

int keep_file(struct undo_tree *tree, const struct keep_order *order)
{
	static struct buf body;
	_cleanup_(original_close) struct original original = { order, .extent = EXTENT_CLOSED };
	_cleanup_free_ char *orphan = NULL;
	struct file_state state;
	int r = original_open(&original);

	if (r < 0)
		return r;
	state = file_state_of(&original.st);
	state.mode = order->mode ?: state.mode;
	/* Calls that do not wait may have added entries since the notice. */
	if (order->facts && S_ISDIR(state.mode))
		state.modified = timespec_of(order->facts->modified);
	body.count = 0;
	buf_add(&body, &state, sizeof(state));
	/* Only one who may read a file can read its attributes, even through a descriptor. */
	if (original.extent.fd >= 0 &&
	    (original.is_unopened ? attributes_read_unopened : attributes_read)(original.extent.fd,
										&body) < 0)
		body.count = sizeof(state);
	state.attribute_bytes = body.count - sizeof(state);
	r = original_add_contents(tree, &original, &state, &body);
	if (r < 0)
		return r;
	memcpy(body.at, &state, sizeof(state));
	r = tree_add_state(tree, order->file, order->checkpoint, &body);
	if (r < 0 && state.copy > tree->last_copy) {
		orphan = copy_name(state.copy);
		unlinkat(tree->journal.directory, orphan, 0);
	}
	return store_error(r);
}

static int link_unshare(int store, uint64_t number, bool always, struct channel *channel)
{
	_cleanup_(extent_close) struct extent linked = EXTENT_CLOSED;
	_cleanup_free_ char *name = copy_name(number);
	_cleanup_close_ int copy = -1;
	struct stat st;
	int r;

	if (fstatat(store, name, &st, 0) < 0 || (!always && st.st_nlink == 1))
		return 0;
	r = extent_of_file(name_open(store, name, O_RDONLY, true), &linked);
	linked.progress = channel ? (uint64_t *)&channel->progress : NULL;
	copy = r ?: copy_create(store, DRAFT);
	r = copy < 0 ? copy : extent_copy(&linked, copy, true);
	if (r == 0 && renameat(store, DRAFT, store, name) < 0)
		r = -errno;
	if (r < 0)
		unlinkat(store, DRAFT, 0);
	return store_error(r);
}

int keep_unshare(struct undo_tree *tree, const struct undo_file *file, bool always,
		 struct channel *channel)
{
	for (struct version *version = file->versions; version; version = version->earlier) {
		int r;

		if (version->state.keeping != KEEPS_LINK)
			continue;
		r = link_unshare(tree->journal.directory, version->state.copy, always, channel);
		if (r < 0)
			return r;
		version->state.keeping = KEEPS_COPY;
	}
	return 0;
}
