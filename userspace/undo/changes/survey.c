#include "undo/changes/survey.h"

#include "undo/changes/git_index.h"
#include "undo/store/extent.h"

int look_at(struct opener *opener, const char *path, struct look *ret)
{
	_cleanup_(extent_close) struct extent index = EXTENT_CLOSED;
	struct stat st;
	int r = opener_stat(opener, path, &st);

	*ret = (struct look){ 0 };
	if (r < 0)
		return r == -ENOENT || r == -ENOTDIR || r == -ELOOP ? 0 : r;
	*ret = (struct look){ st.st_mtim, st.st_ctim,	      st.st_ino,
			      st.st_size, .mode = st.st_mode, st.st_nlink };
	if (S_ISREG(st.st_mode) && path_is_git_index(path) &&
	    extent_of_file(opener_open(opener, path, O_RDONLY), &index) == 0)
		ret->digest = git_index_digest(&index);
	return 0;
}

/* The inode and its ctime do not count, since the undo of a later session changes them. */
bool look_is_same(const struct look *left, const struct look *now)
{
	if (left->mode == LEFT_HALF_WRITTEN)
		return left->inode == now->inode;
	if (!left->mode || S_ISDIR(left->mode))
		return (left->mode & S_IFMT) == (now->mode & S_IFMT);
	if (left->digest && left->digest == now->digest)
		return true;
	return left->mode == now->mode && left->size == now->size &&
	       timespec_equal(left->modified, now->modified);
}

static bool file_has_type(const struct undo_file *file, const struct look *now)
{
	return file && file->type == (now->mode & S_IFMT);
}

/* The latest call may have failed, and so have left the former file in place. */
static void name_identify(const struct undo_tree *tree, struct undo_name *name)
{
	struct undo_file *holder = name->holder, *former = name->former;
	const struct look *now = &name->now;
	bool is_holder = file_has_type(holder, now);

	name->actual = NULL;
	name->is_unexpected = false;
	if (is_holder && holder->inode == now->inode)
		name->actual = holder;
	else if (file_has_type(former, now) && former->inode == now->inode &&
		 (S_ISDIR(now->mode) || name->former_modified == ANY_TIME ||
		  timespec_nanoseconds(now->modified) == name->former_modified))
		name->actual = former;
	/* An overlay may renumber a directory, and a later boot any file. */
	else if (is_holder && (!holder->inode || S_ISDIR(now->mode) || holder->is_left_out ||
			       name->left || tree_is_vetted(tree, name)))
		name->actual = holder;
	else if (now->mode || (holder && holder == former))
		name->is_unexpected = !tree_is_vetted(tree, name);
}

/* An anchor has a path, and no name. */
static void directory_survey(struct undo_tree *tree, struct opener *opener,
			     struct undo_file *directory, char *path)
{
	directory->path = path;
	for (struct undo_name *name = directory->entries; name; name = name->next) {
		_cleanup_free_ char *entry = path_join(path, name->text);

		name->is_surveyed = look_at(opener, entry, &name->now) == 0;
		name_identify(tree, name);
		if (name->actual && S_ISDIR(name->actual->type) && name->actual->at)
			name->actual = NULL;
		if (name->actual && !name->actual->at)
			name->actual->at = name;
	}
	for (struct undo_name *name = directory->entries; name; name = name->next)
		if (name->actual && S_ISDIR(name->actual->type))
			directory_survey(tree, opener, name->actual, path_join(path, name->text));
}

void survey_tree(struct undo_tree *tree, struct opener *opener)
{
	vec_foreach(file, &tree->files) {
		(*file)->at = NULL;
		free(TAKE_PTR((*file)->path));
	}
	vec_foreach(name, &tree->names) {
		(*name)->now = (struct look){ 0 };
		(*name)->actual = NULL;
		(*name)->is_surveyed = (*name)->is_unexpected = false;
	}
	vec_foreach(anchor, &tree->anchors)
		directory_survey(tree, opener, *anchor, xstrdup((*anchor)->anchor));
}

void survey_settle(struct undo_tree *tree)
{
	vec_foreach(each, &tree->names) {
		struct undo_name *name = *each;
		struct look left = name->left ? *name->left : (struct look){ 0 };
		bool was_left = name->left;

		if (!name->is_surveyed)
			continue;
		if (name->befores &&
		    (was_left ? !look_is_same(&left, &name->now) : name->is_unexpected))
			tree_note_others(tree, name);
		/* A directory that someone has moved away may come back, with all its names. */
		if (!name->befores && !name->now.mode)
			continue;
		if (!name->actual && name->now.mode) {
			name->actual =
				tree_add_file(tree, name->now.mode, name->now.inode, 0, false);
			name->actual->at = name;
		}
		if (name->actual)
			tree_set_inode(tree, name->actual, name->now.inode);
		if (name->holder != name->actual || (name->actual && name->former != name->actual))
			tree_expect(tree, name, name->actual, name->actual, 0);
		if (was_left && !name->left)
			tree_leave(tree, name, &left);
	}
}

void survey_seal(struct undo_tree *tree)
{
	survey_settle(tree);
	vec_foreach(name, &tree->names)
		if ((*name)->is_surveyed && (*name)->befores && !(*name)->left)
			tree_leave(tree, *name, &(*name)->now);
}
