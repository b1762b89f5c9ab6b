#include "undo/saver/indexes.h"

#include "undo/changes/git_index.h"

bool name_is_git_index(const struct undo_name *name)
{
	_cleanup_free_ char *path = streq(name->text, "index") ? name_expected_path(name) : NULL;

	return path && path_is_git_index(path);
}

static uint64_t inode_of(int fd)
{
	struct stat st;

	return fd >= 0 && fstat(fd, &st) == 0 ? st.st_ino : 0;
}

static uint64_t digest_of(int fd)
{
	_cleanup_(extent_close) struct extent index = EXTENT_CLOSED;

	return fd >= 0 && extent_of_file(dup(fd), &index) == 0 ? git_index_digest(&index) : 0;
}

static int open_if_same(struct opener *opener, const char *path, const struct undo_file *file)
{
	_cleanup_close_ int fd = path && file ? opener_open(opener, path, O_RDONLY) : -1;

	return fd >= 0 && inode_of(fd) == file->inode ? TAKE_FD(fd) : -1;
}

void indexes_hold(struct indexes *indexes, struct opener *opener, struct undo_name *name,
		  const char *source)
{
	_cleanup_free_ char *path = name_expected_path(name);
	int fd = open_if_same(opener, source, name->holder);

	fd = fd >= 0 ? fd : open_if_same(opener, path, name->holder);
	vec_foreach(index, indexes) {
		if (index->name == name) {
			closep(&index->fd);
			index->fd = fd;
			return;
		}
	}
	vec_push(indexes, (struct own_index){ name, fd });
}

static bool is_pending(const struct undo_name *name, int fd)
{
	struct stat st;

	return fstat(fd, &st) == 0 && name->former_modified == timespec_nanoseconds(st.st_mtim);
}

static void index_check(struct own_index *index, struct undo_tree *tree, struct opener *opener)
{
	struct undo_name *name = index->name;
	_cleanup_free_ char *path = name_expected_path(name);
	_cleanup_close_ int fd = opener_open(opener, path, O_RDONLY);
	uint64_t inode = inode_of(fd), digest;
	struct undo_file *file;

	/* The inode of a file that is held cannot have gone to another. */
	if (!inode || !name->holder || name->holder->inode == inode)
		return;
	/* The session's own rename may be yet to happen. */
	if (name->former && name->former->inode == inode && is_pending(name, fd))
		return;
	digest = digest_of(fd);
	if (!digest || digest != digest_of(index->fd))
		tree_note_others(tree, name);
	file = tree_add_file(tree, S_IFREG, inode, 0, false);
	tree_expect(tree, name, file, file, 0);
	closep(&index->fd);
	index->fd = TAKE_FD(fd);
}

void indexes_check(struct indexes *indexes, struct undo_tree *tree, struct opener *opener,
		   const struct undo_name *name)
{
	vec_foreach(index, indexes)
		if (!name || index->name == name)
			index_check(index, tree, opener);
}

void indexes_clear(struct indexes *indexes)
{
	vec_foreach(index, indexes)
		closep(&index->fd);
	vec_clear(indexes);
}
