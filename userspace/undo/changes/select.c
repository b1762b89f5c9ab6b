/* Decides which changes an undo takes back. */
#include "undo/changes/restore.h"

#include "base/path.h"
#include "undo/changes/repository.h"

/* The checkpoints of one undo, which are several if it was killed and run again. */
struct span {
	uint32_t first;
	uint32_t last;
};

static bool change_is_wanted(const struct change *change, const struct strv *paths, uint32_t until)
{
	if (change->kind == CHANGE_ADDED &&
	    startswith(strrchr(change->path, '/') + 1, RESTORE_DRAFT_PREFIX))
		return true;
	if (until != UINT32_MAX && change->since > until)
		return false;
	vec_foreach(path, paths)
		if (path_below(change->path, *path))
			return true;
	return !paths->count;
}

/* A file needs the directories that it was in. */
static void change_select_above(const struct change *change)
{
	for (struct change *at = change->parent; at && at->has_other_contents; at = at->parent)
		at->is_selected = true;
}

/*
 * A build takes a file that is older than its output for unchanged. So where the session's output
 * may stay, a file that gets other contents counts as just written, and no time goes back.
 */
static void changes_renew_times(struct changes *changes)
{
	bool is_partial = changes->left_out.count;

	vec_foreach(each, &changes->all)
		is_partial |= (*each)->kind >= CHANGE_ADDED && !change_is_due(*each) &&
			      !repository_length((*each)->path);
	vec_foreach(each, &changes->all) {
		struct change *change = *each;

		if (!is_partial || !S_ISREG(change->state.mode) || !change->now.mode ||
		    repository_length(change->path))
			continue;
		if (change->has_other_contents)
			clock_gettime(CLOCK_REALTIME, &change->state.modified);
		else if (change->kind == CHANGE_TIMES)
			change->is_selected = false;
	}
}

void restore_select(struct changes *changes, const struct strv *paths, uint32_t until, bool forces)
{
	vec_foreach(change, &changes->all) {
		(*change)->is_selected |= change_is_wanted(*change, paths, until);
		if ((*change)->is_selected && (*change)->state.mode)
			change_select_above(*change);
	}
	repositories_guard(changes, forces);
	vec_foreach(each, &changes->all) {
		struct change *change = *each, *parent = change->parent;

		if (forces && change->obstacle <= OBSTACLE_UNVETTED)
			change->obstacle = OBSTACLE_NONE;
		if (parent && change->state.mode && !change->obstacle &&
		    !S_ISDIR(parent->now.mode) && parent->obstacle)
			change->obstacle = parent->obstacle == OBSTACLE_REPOSITORY ?
						   OBSTACLE_REPOSITORY :
						   OBSTACLE_PARENT;
		/* A time is not worth a complaint. */
		if (change->kind == CHANGE_TIMES && change->obstacle)
			change->is_selected = false;
	}
	/* A file stays where it is for as long as it cannot get its old name back. */
	vec_foreach(change, &changes->all)
		if ((*change)->source_change && (*change)->is_selected && (*change)->obstacle &&
		    !(*change)->source_change->obstacle)
			(*change)->source_change->obstacle = (*change)->obstacle;
	changes_renew_times(changes);
}

bool restore_find_redo(const struct undo_tree *tree, uint32_t *first, uint32_t *last)
{
	VEC(struct span) undos = { 0 };
	bool is_unfinished = false, found;

	vec_foreach(checkpoint, &tree->checkpoints) {
		if (checkpoint->kind == CHECKPOINT_UNDO && is_unfinished && undos.count)
			vec_last(&undos).last = checkpoint->number;
		else if (checkpoint->kind == CHECKPOINT_UNDO && !checkpoint->is_idle)
			vec_push(&undos, (struct span){ checkpoint->number, checkpoint->number });
		else if (checkpoint->kind == CHECKPOINT_REDO && checkpoint->is_done && undos.count)
			undos.count--;
		if (checkpoint->kind != CHECKPOINT_RESUME)
			is_unfinished = checkpoint->kind == CHECKPOINT_UNDO && !checkpoint->is_done;
	}
	found = undos.count;
	if (found) {
		*first = vec_last(&undos).first;
		*last = vec_last(&undos).last;
	}
	vec_clear(&undos);
	return found;
}
