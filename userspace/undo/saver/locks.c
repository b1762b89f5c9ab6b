#include "undo/saver/locks.h"

#include "undo/changes/repository.h"

/* A larger tree would take too long to look through at each flush. */
#define MAX_FILES 64

static bool name_is_own_lock(const struct undo_name *name, bool is_over)
{
	_cleanup_free_ char *path = name_expected_path(name);
	struct stat st;

	return !name->befores->file && streq(strrchr(name->text, '.') ?: "", ".lock") &&
	       repository_length(path) && (!is_over || (lstat(path, &st) < 0 && errno == ENOENT));
}

bool tree_has_only_locks(const struct undo_tree *tree, bool is_over)
{
	if (tree->files.count > MAX_FILES)
		return false;
	vec_foreach(file, &tree->files)
		if ((*file)->is_left_out || file_version_since(*file, 0, KEEPS_ATTRIBUTES))
			return false;
	vec_foreach(name, &tree->names)
		if ((*name)->befores && !name_is_own_lock(*name, is_over))
			return false;
	return true;
}
