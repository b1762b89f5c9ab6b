#include "undo/changes/restore.h"

#include "base/timestamp.h"
#include "undo/changes/contents.h"
#include "undo/changes/remake.h"
#include "undo/changes/survey.h"
#include "undo/store/keep.h"

struct restore {
	struct changes *changes;
	struct undo_tree *tree;
	struct opener *opener;
	uint32_t checkpoint;
	unsigned int drafts;
	/* For each number of a file, the change that has brought it back, or NULL. */
	const struct change **restored;
	size_t file_count;
};

/* A name of the tree with its path. */
struct spot {
	struct undo_name *name;
	char *path;
};

static void spot_clear(struct spot *spot)
{
	free(spot->path);
}

static void change_fail(struct change *change, int error)
{
	if (error == 0)
		return;
	change->obstacle = error == -ENOTEMPTY ? OBSTACLE_NOT_EMPTY : OBSTACLE_ERROR;
	change->error = error;
}

/* Gives the change a name and a file in the tree, and so each directory above it. */
static void change_reach(struct restore *restore, struct change *change)
{
	if (change->parent && !change->name) {
		change_reach(restore, change->parent);
		change->name = tree_name(restore->tree, change->parent->now_file,
					 strrchr(change->path, '/') + 1);
	}
	if (change->now.mode && !change->now_file && change->name)
		change->now_file = change->name->actual;
	if (change->now.mode && !change->now_file) {
		change->now_file =
			tree_add_file(restore->tree, change->now.mode, change->now.inode, 0, false);
		tree_expect(restore->tree, change->name, change->now_file, change->now_file, 0);
	}
}

static int change_keep(struct restore *restore, struct change *change, enum keep_need need)
{
	struct keep_order order = { .checkpoint = restore->checkpoint, .need = need };

	change_reach(restore, change);
	order.file = change->now_file;
	if (keep_is_done(&order) || S_ISSOCK(change->now.mode))
		return 0;
	order.directory = opener_enter_parent(restore->opener, change->path, 0, &order.name);
	if (order.directory < 0)
		return order.directory;
	/* The opener may have lent the directory a mode that is not its own. */
	order.mode = S_ISDIR(change->now.mode) ? change->now.mode : 0;
	return keep_file(restore->tree, &order);
}

/* Whether the old file is moved back, and not copied. */
static bool change_moves(const struct change *change)
{
	return change->source_change && change->source_change->moves_to == change;
}

/* Others may have the same file open, or mounted, or under another name. */
static bool change_needs_same_inode(const struct change *change)
{
	if (S_ISDIR(change->state.mode) || (change->state.mode ^ change->now.mode) & S_IFMT)
		return false;
	return change_stays_in_place(change) ||
	       (!change->has_other_contents && change->now.links == 1);
}

static int change_prepare(struct restore *restore, struct change *change)
{
	struct change *parent = change->parent;
	bool stays = !change->has_other_contents &&
		     (S_ISDIR(change->now.mode) || change_needs_same_inode(change));
	int r = 0;

	/* The source may be gone by the time that its attributes are needed. */
	if (!change->attributes && change->source && !change_stays_in_place(change) &&
	    !change_moves(change) && (S_ISREG(change->state.mode) || S_ISDIR(change->state.mode)))
		change->has_source_attributes =
			change_read_old_attributes(restore->changes, change,
						   &change->source_attributes) == 0;
	if (parent && S_ISDIR(parent->now.mode) && !stays)
		r = change_keep(restore, parent, NEEDS_ATTRIBUTES);
	if (r < 0 || !change->now.mode)
		return r;
	change_reach(restore, change);
	if (!S_ISDIR(change->now.mode))
		tree_touch_file(restore->tree, change->now_file, restore->checkpoint);
	r = stays ? 0 : keep_unshare(restore->tree, change->now_file, true, NULL);
	if (r < 0)
		return r;
	if (stays || change->moves_to)
		return change_keep(restore, change, NEEDS_ATTRIBUTES);
	return change_keep(restore, change,
			   change_stays_in_place(change) ? NEEDS_CONTENTS : NEEDS_LAST_CONTENTS);
}

static void restore_expect(struct restore *restore, struct undo_name *name, struct undo_file *file,
			   const struct look *former)
{
	tree_touch(restore->tree, name, name->holder, restore->checkpoint);
	tree_expect(restore->tree, name, file, name->holder,
		    former ? timespec_nanoseconds(former->modified) : 0);
}

/* Takes back what restore_expect() has said, after a call that has failed. */
static int restore_settle(struct restore *restore, struct undo_name *name, int error)
{
	if (error < 0)
		tree_expect(restore->tree, name, name->former, name->former, 0);
	return error;
}

/* The journal says what a call will do before that call is made. Returns the path's directory. */
static int restore_enter(struct restore *restore, const char *path, const char **name)
{
	int r = undo_journal_flush(&restore->tree->journal);

	return r < 0 ? r : opener_enter_parent(restore->opener, path, S_IWUSR, name);
}

static int restore_remove(struct restore *restore, const struct spot *spot, const struct look *now)
{
	const char *name;
	int r;

	restore_expect(restore, spot->name, NULL, now);
	r = restore_enter(restore, spot->path, &name);
	if (r >= 0)
		r = unlinkat(r, name, now && S_ISDIR(now->mode) ? AT_REMOVEDIR : 0) < 0 ? -errno :
											  0;
	return restore_settle(restore, spot->name, r);
}

static int paths_join(struct opener *opener, const char *old, const char *new, bool links)
{
	const char *old_name, *new_name;
	int r = opener_enter_parent(opener, old, links ? 0 : S_IWUSR, &old_name);
	_cleanup_close_ int from = r < 0 ? r : fcntl(r, F_DUPFD_CLOEXEC, 0);
	int to = r < 0 ? r : opener_enter_parent(opener, new, S_IWUSR, &new_name);

	if (r < 0 || to < 0)
		return to;
	r = links ? linkat(from, old_name, to, new_name, 0) :
		    renameat(from, old_name, to, new_name);
	return r < 0 ? -errno : 0;
}

static int restore_rename(struct restore *restore, const struct spot *from, const struct spot *to,
			  const struct look *replaced)
{
	struct undo_file *file = from->name->holder;
	struct look moved;
	int r = look_at(restore->opener, from->path, &moved);

	tree_set_inode(restore->tree, file, moved.inode);
	restore_expect(restore, from->name, NULL, &moved);
	restore_expect(restore, to->name, file, replaced);
	r = r ?: undo_journal_flush(&restore->tree->journal);
	r = r ?: paths_join(restore->opener, from->path, to->path, false);
	restore_settle(restore, from->name, r);
	return restore_settle(restore, to->name, r);
}

static void restore_name_draft(struct restore *restore, struct change *directory,
			       unsigned int number, struct spot *ret)
{
	_cleanup_free_ char *text =
		xasprintf(RESTORE_DRAFT_PREFIX "%s-%u-%u", restore->tree->session.id,
			  restore->checkpoint, number);

	ret->name = tree_name(restore->tree, directory->now_file, text);
	ret->path = path_join(directory->path, text);
}

static struct spot change_spot(const struct change *change)
{
	return (struct spot){ change->name, change->path };
}

/* A file that has to move back first steps aside, if something else needs its place. */
static int change_stage(struct restore *restore, struct change *change)
{
	struct change *directory = change->parent, *mover = change->moves_to;
	_cleanup_(spot_clear) struct spot draft = { 0 };
	const struct spot own = change_spot(change);
	bool is_in_the_way = change->state.mode;
	int r;

	for (; directory->has_other_contents && directory->parent; directory = directory->parent)
		is_in_the_way |= directory->state.mode != 0;
	mover->source_name = change->name;
	if (!is_in_the_way)
		return 0;
	r = change_keep(restore, directory, NEEDS_ATTRIBUTES);
	restore_name_draft(restore, directory, ++restore->drafts, &draft);
	r = r ?: restore_rename(restore, &own, &draft, NULL);
	if (r < 0)
		return r;
	free(mover->source);
	mover->source = TAKE_PTR(draft.path);
	mover->source_name = draft.name;
	change->now = (struct look){ 0 };
	change->now_file = NULL;
	return 0;
}

/* An entry that is not selected, or is left alone, keeps its directory from going. */
static int change_remove(struct restore *restore, struct change *change)
{
	const struct spot own = change_spot(change);
	int r = restore_remove(restore, &own, &change->now);

	if (r == 0) {
		change->now = (struct look){ 0 };
		change->now_file = NULL;
	}
	return r;
}

static struct undo_file *restore_add_file(struct restore *restore, mode_t type)
{
	return tree_add_file(restore->tree, type, 0, restore->checkpoint + 1, false);
}

static int change_make_directory(struct restore *restore, struct change *change)
{
	struct undo_file *file = restore_add_file(restore, S_IFDIR);
	const char *name;
	int r;

	restore_expect(restore, change->name, file, NULL);
	r = restore_enter(restore, change->path, &name);
	if (r >= 0)
		r = mkdirat(r, name, 0700) < 0 ? -errno : 0;
	if (r == 0) {
		change->now.mode = S_IFDIR;
		change->now_file = file;
	}
	return restore_settle(restore, change->name, r);
}

/* Names that shared a file share one again. */
static int change_make_draft(struct restore *restore, struct change *change,
			     const struct spot *draft)
{
	size_t number = change->file ? change->file->number : 0;
	const struct change *twin = number < restore->file_count ? restore->restored[number] : NULL;
	int r;

	restore_expect(restore, draft->name,
		       twin ? twin->name->holder : restore_add_file(restore, change->state.mode),
		       NULL);
	r = undo_journal_flush(&restore->tree->journal);
	if (r == 0 && twin && paths_join(restore->opener, twin->path, draft->path, true) == 0)
		return 0;
	if (twin)
		tree_expect(restore->tree, draft->name,
			    restore_add_file(restore, change->state.mode), NULL, 0);
	return r ?: remake_file(restore->changes, change, draft->path);
}

static int change_replace(struct restore *restore, struct change *change)
{
	_cleanup_(spot_clear) struct spot draft = { 0 };
	const struct spot own = change_spot(change);
	int r;

	restore_name_draft(restore, change->parent, 0, &draft);
	r = change_make_draft(restore, change, &draft) ?:
		    restore_rename(restore, &draft, &own, &change->now);
	if (r < 0)
		restore_remove(restore, &draft, NULL);
	return r;
}

/* If the undo is killed meanwhile, the next one must not take the rest for someone else's work. */
static int change_rewrite(struct restore *restore, struct change *change)
{
	struct undo_name *name = change->name;
	struct look left = { .inode = change->now.inode, .mode = LEFT_HALF_WRITTEN };
	int r;

	tree_leave(restore->tree, name, &left);
	r = undo_journal_flush(&restore->tree->journal) ?:
							  remake_in_place(restore->changes, change);
	if (r == 0 || r == -ETXTBSY)
		tree_forget_left(restore->tree, name);
	return r;
}

static int change_move_back(struct restore *restore, struct change *change)
{
	const struct spot source = { change->source_name, change->source },
			  own = change_spot(change);
	int r = restore_rename(restore, &source, &own, &change->now);

	if (r < 0)
		return r;
	if (change->source_name == change->source_change->name)
		change->source_change->now = (struct look){ 0 };
	free(change->source);
	change->source = xstrdup(change->path);
	return remake_in_place(restore->changes, change);
}

static int change_bring_back(struct restore *restore, struct change *change)
{
	size_t number = change->file ? change->file->number : 0;
	int r;

	if (!change->parent)
		return S_ISDIR(change->now.mode) ? 0 : -ENOTDIR;
	if (!S_ISDIR(change->parent->now.mode))
		return -ENOTDIR;
	change_reach(restore, change);
	if (S_ISDIR(change->state.mode))
		return S_ISDIR(change->now.mode) ? 0 : change_make_directory(restore, change);
	if (change_moves(change))
		r = change_move_back(restore, change);
	else if (change_needs_same_inode(change))
		r = change_rewrite(restore, change);
	else
		r = change_replace(restore, change);
	/* A program that is running cannot be written. */
	if (r == -ETXTBSY)
		r = change_replace(restore, change);
	if (r == 0 && change->was_others)
		tree_note_others(restore->tree, change->name);
	if (r == 0 && number && number < restore->file_count)
		restore->restored[number] = change;
	return r;
}

static void restore_prepare(struct restore *restore)
{
	vec_foreach(change, &restore->changes->all) {
		struct change *source = (*change)->source_change;

		if (change_is_due(*change) && source && change_is_due(source) && !source->moves_to)
			source->moves_to = *change;
	}
	vec_foreach(change, &restore->changes->all)
		if (change_is_due(*change))
			change_fail(*change, change_prepare(restore, *change));
}

/* A file that moves back does so from both of its changes, or from neither. */
static void restore_stage(struct restore *restore)
{
	vec_foreach(each, &restore->changes->all) {
		struct change *source = *each, *mover = source->moves_to;

		if (!mover)
			continue;
		if (change_is_due(source) && change_is_due(mover))
			change_fail(source, change_stage(restore, source));
		source->obstacle = mover->obstacle = source->obstacle ?: mover->obstacle;
		source->error = mover->error = source->error ?: mover->error;
	}
}

/* Whether it is, or lies in, a directory where a file was, or is a file where a directory was. */
static bool change_blocks(const struct change *change)
{
	while (!change->state.mode && change->parent)
		change = change->parent;
	return S_ISDIR(change->state.mode) != S_ISDIR(change->now.mode) && change->now.mode;
}

static void restore_remove_all(struct restore *restore, bool only_blocking)
{
	for (size_t i = restore->changes->all.count; i--;) {
		struct change *change = restore->changes->all.at[i];

		if (change_is_due(change) && change->now.mode && !change->moves_to &&
		    (only_blocking ? change_blocks(change) : !change->state.mode))
			change_fail(change, change_remove(restore, change));
	}
}

/* This comes last, because a change to an entry moves the time of its directory. */
static void restore_directories(struct restore *restore)
{
	for (size_t i = restore->changes->all.count; i--;) {
		struct change *change = restore->changes->all.at[i];

		if (change->is_selected && !change->obstacle && S_ISDIR(change->state.mode) &&
		    S_ISDIR(change->now.mode) &&
		    (change->kind ||
		     file_version_since(change->now_file, restore->checkpoint, KEEPS_ATTRIBUTES)))
			change_fail(change, remake_in_place(restore->changes, change));
	}
}

static void restore_apply(struct restore *restore)
{
	restore_stage(restore);
	restore_remove_all(restore, true);
	vec_foreach(change, &restore->changes->all)
		if (change_is_due(*change) && (*change)->state.mode)
			change_fail(*change, change_bring_back(restore, *change));
	restore_remove_all(restore, false);
	restore_directories(restore);
}

static bool restore_was_idle(const struct restore *restore)
{
	vec_foreach(change, &restore->changes->all)
		if (change_is_due(*change) &&
		    ((*change)->kind != CHANGE_TIMES || !S_ISDIR((*change)->state.mode)))
			return false;
	return true;
}

int restore_run(struct changes *changes, enum checkpoint_kind kind)
{
	struct undo_tree *tree = changes->tree;
	struct restore restore = { changes, tree, &changes->opener,
				   .checkpoint = vec_last(&tree->checkpoints).number + 1,
				   .file_count = tree->files.count + 1 };
	int r;

	survey_settle(tree);
	vec_foreach(change, &changes->all)
		if ((*change)->is_others && (*change)->parent &&
		    S_ISDIR((*change)->parent->now.mode)) {
			change_reach(&restore, *change);
			tree_note_others(tree, (*change)->name);
		}
	tree_add_checkpoint(
		tree, &(struct checkpoint){ restore.checkpoint, kind, .time = timestamp_now() });
	restore_prepare(&restore);
	r = undo_journal_flush(&tree->journal);
	if (r < 0 || fdatasync(tree->journal.fd) < 0)
		return r ?: -errno;

	restore.restored = xcalloc(restore.file_count, sizeof(const struct change *));
	restore_apply(&restore);
	free(restore.restored);
	vec_foreach(file, &tree->files)
		keep_unshare(tree, *file, false, NULL);
	survey_tree(tree, &changes->opener);
	/* A session that goes on may have files open, so how it leaves them is yet to be seen. */
	if (changes->is_running)
		survey_settle(tree);
	else
		survey_seal(tree);
	tree_finish_undo(tree, restore_was_idle(&restore));
	undo_journal_flush(&tree->journal);
	return 0;
}
