#include "undo/changes/changes.h"

#include <search.h>

#include "base/timestamp.h"
#include "undo/changes/contents.h"
#include "undo/changes/survey.h"
#include "undo/store/keep.h"
#include "undo/store/replay.h"

/* With no note of how a name was left, a change this soon after the last entry is the session's. */
#define LAST_CHANGE_USEC (2 * USEC_PER_SEC)
#define UNKNOWN_DIRECTORY_MODE (S_IFDIR | 0755)

const char *const change_kind_names[] = { "", "changed", "added", "changed", "removed" };

/* One path of the walk, with what it inherits from those above it. */
struct step {
	struct change *change;
	struct undo_name *old_name;
	bool is_touched;   /* The name has changed since the checkpoint. */
	bool was_touched;  /* It, or one above it, had changed before the checkpoint. */
	bool has_arrived;  /* What the tree does not know of in there came with the directory. */
	bool is_misplaced; /* What is there now was not there at the checkpoint. */
};

struct walk {
	struct changes *changes;
	uint32_t checkpoint;
	uint64_t written;      /* when the journal was last written */
	bool has_ended_before; /* The checkpoint is that of an undo after the session's end. */
};

static void change_free(struct change *change)
{
	free(change->path);
	free(change->source);
	buf_clear(&change->source_attributes);
	free(change);
}

void changes_clear(struct changes *changes)
{
	vec_foreach(change, &changes->all)
		change_free(*change);
	vec_clear(&changes->all);
	strv_clear(&changes->left_out);
	opener_clear(&changes->opener);
}

bool change_is_shown(const struct change *change)
{
	mode_t mode = change->state.mode ?: change->now.mode;

	return change->kind >= CHANGE_ADDED &&
	       !(S_ISDIR(mode) && change->kind != CHANGE_CHANGED && change->has_shown_below);
}

static char *file_path(const struct undo_file *file)
{
	if (file->path)
		return xstrdup(file->path);
	return file->at ? path_join(file->at->directory->path, file->at->text) : NULL;
}

static void change_note_since(struct change *change, uint32_t checkpoint)
{
	change->since = MIN(change->since, checkpoint);
}

/* What the journal does not have of the old file has not changed, and is taken from the source. */
static void change_fill_state(const struct walk *walk, struct change *change)
{
	const struct version *first =
		file_version_since(change->file, walk->checkpoint, KEEPS_TIME);
	struct stat st;

	change->attributes = file_version_since(change->file, walk->checkpoint, KEEPS_ATTRIBUTES);
	change->contents = file_version_since(change->file, walk->checkpoint, KEEPS_NOTHING);
	change->has_time = true;
	if (change->attributes) {
		change->state = change->attributes->state;
	} else if (change->source &&
		   opener_stat(&walk->changes->opener, change->source, &st) == 0) {
		change->state = file_state_of(&st);
	} else if (change->file) {
		change->state.mode =
			S_ISDIR(change->file->type) ? UNKNOWN_DIRECTORY_MODE : change->file->type;
		change->has_time = false;
	}
	if (first) {
		change->state.modified = first->state.modified;
		change->has_time = true;
		change_note_since(change, first->checkpoint);
	}
	if (change->contents)
		change->state.size = change->contents->state.size;
}

static void step_find_old(const struct walk *walk, const struct step *parent, const char *text,
			  struct step *step)
{
	const struct change *above = parent->change;
	struct change *change = step->change;
	const struct before *before;
	struct undo_name *name;

	if (!S_ISDIR(above->state.mode))
		return;
	name = step->old_name = tree_find_name(walk->changes->tree, above->file, text);
	before = name_before_since(name, walk->checkpoint);
	for (const struct before *at = name ? name->befores : NULL; at; at = at->earlier)
		step->was_touched |= at->checkpoint < walk->checkpoint;
	if (before) {
		change->file = before->file;
		change->was_others =
			name != change->name && name->others_at && name->others_at < before->order;
		change_note_since(change, before->checkpoint);
	} else if (name) {
		change->file = name->actual;
		/* Someone else has removed a directory in which the session had worked. */
		if (name->holder && S_ISDIR(name->holder->type) && !name->holder->path)
			change->file = name->holder;
	}
	step->is_touched = before;
	if (change->file && change->file == change->now_file)
		change->source = xstrdup(change->path);
	else if (change->file)
		change->source = file_path(change->file);
	else if (!before && above->source)
		change->source = path_join(above->source, text);
}

static void step_find_new(const struct walk *walk, const struct step *parent, const char *text,
			  struct step *step)
{
	struct change *change = step->change;
	const struct undo_file *file;
	const struct before *before;

	if (!S_ISDIR(parent->change->now.mode))
		return;
	change->name = tree_find_name(walk->changes->tree, parent->change->now_file, text);
	if (change->name)
		change->now = change->name->now;
	else
		look_at(&walk->changes->opener, change->path, &change->now);
	file = change->now_file = change->name ? change->name->actual : NULL;
	before = name_before_since(change->name, walk->checkpoint);
	if (before)
		change_note_since(change, before->checkpoint);
	step->is_misplaced = before || parent->has_arrived;
	if (before && file)
		step->has_arrived = file->is_imported || file->is_left_out ||
				    (file->born <= walk->checkpoint &&
				     (file->names->next || parent->has_arrived));
	else
		step->has_arrived = !before && parent->has_arrived;
}

static bool name_has_others_since(const struct undo_name *name, uint32_t checkpoint)
{
	const struct before *before = name_before_since(name, checkpoint);

	return name && before && name->others_at > before->order;
}

static bool step_is_others(const struct walk *walk, const struct step *step)
{
	const struct change *change = step->change;
	const struct undo_name *name = change->name, *old = step->old_name;
	uint64_t quiet_from = walk->changes->tree->ended;

	if (name_has_others_since(name, walk->checkpoint) ||
	    (old != name && !change->contents && name_has_others_since(old, walk->checkpoint)))
		return true;
	if (name && name->left)
		return !look_is_same(name->left, &change->now);
	/* Git may have rewritten its index since the saver looked. */
	if (name && name->is_unexpected && !change->now.digest)
		return true;
	if (!change->now.mode)
		return !name && old && !old->directory->path && old->holder && !old->holder->path &&
		       !old->holder->at;
	if (!step->is_misplaced)
		return !S_ISDIR(change->now.mode) || !S_ISDIR(change->state.mode);
	if (!quiet_from || (name && name->befores))
		quiet_from = walk->written + LAST_CHANGE_USEC;
	return !walk->changes->is_running && !S_ISDIR(change->now.mode) &&
	       (uint64_t)timespec_nanoseconds(change->now.changed) / 1000 > quiet_from;
}

/* At a later checkpoint, a watched file may have had contents that vetting was yet to judge. */
static bool step_may_be_unvetted(const struct walk *walk, const struct step *step)
{
	const struct change *change = step->change;
	const struct undo_tree *tree = walk->changes->tree;

	if (!step->was_touched || walk->has_ended_before || !change->has_other_contents ||
	    !change->state.mode || S_ISDIR(change->state.mode) ||
	    (change->contents && tree_checkpoint_is_undo(tree, change->contents->checkpoint)))
		return false;
	return watchlist_covers(&tree->session.watched, change->path,
				S_ISLNK(change->state.mode) ? WATCH_LINK : 0);
}

static bool change_is_unkept(const struct change *change)
{
	if (!change->has_other_contents || !change->state.mode || S_ISDIR(change->state.mode) ||
	    S_ISFIFO(change->state.mode))
		return false;
	if (change->contents)
		return change->contents->state.keeping == KEEPS_NOTHING;
	return !change->source;
}

static enum obstacle step_find_obstacle(const struct walk *walk, const struct step *step)
{
	step->change->is_others = step_is_others(walk, step);
	if (change_is_unkept(step->change))
		return OBSTACLE_UNKEPT;
	if (step->change->is_others)
		return OBSTACLE_OTHERS;
	return step_may_be_unvetted(walk, step) ? OBSTACLE_UNVETTED : OBSTACLE_NONE;
}

/* What is left out moves back with a directory that the session has moved, and else stays. */
static bool step_is_left_out(const struct step *parent, const struct step *step)
{
	const struct change *change = step->change;
	const struct undo_file *old = change->file, *new = change->now_file;

	if (new &&new->is_left_out)
		return !parent->has_arrived && (!old || old->is_left_out);
	return old && old->is_left_out && (step->is_touched || !old->at);
}

static void walk_report_left_out(const struct walk *walk, const char *path,
				 const struct undo_file *file)
{
	if (file && file->is_left_out && file->left_out_at >= walk->checkpoint)
		vec_push(&walk->changes->left_out,
			 xasprintf("%s%s", path, S_ISDIR(file->type) ? "/" : ""));
}

static void walk_directory(const struct walk *walk, const struct step *step);

/* Adds the change, and takes it out again if nothing at or below it differs. */
static void walk_finish(const struct walk *walk, struct step *step)
{
	struct changes *changes = walk->changes;
	struct change *change = step->change;
	size_t count;

	change->found_mode = change->now.mode;
	change_classify(changes, change);
	change->obstacle = change->kind ? step_find_obstacle(walk, step) : OBSTACLE_NONE;
	vec_push(&changes->all, change);
	count = changes->all.count;
	if (S_ISDIR(change->state.mode) || S_ISDIR(change->now.mode))
		walk_directory(walk, step);
	if (change->parent)
		change->parent->has_shown_below |=
			change->has_shown_below || change->kind >= CHANGE_ADDED;
	if (changes->all.count == count &&
	    (!change->kind ||
	     (!step->is_touched && !step->is_misplaced && !change->source && change->state.mode))) {
		changes->all.count--;
		change_free(change);
	}
}

static void walk_entry(const struct walk *walk, const struct step *parent, const char *text)
{
	struct change *change = xreallocarray(NULL, 1, sizeof(*change)), *above = parent->change;
	struct step step = { change, .was_touched = parent->was_touched };
	const struct undo_name *name;

	*change = (struct change){ path_join(above->path, text), above, .since = UINT32_MAX };
	step_find_new(walk, parent, text, &step);
	step_find_old(walk, parent, text, &step);
	name = change->name ?: step.old_name;
	if (step_is_left_out(parent, &step) || (name && name->holder && name->holder->is_left_out &&
						!change->now.mode && !change->file)) {
		walk_report_left_out(walk, change->path,
				     change->now_file	  ?:
					     change->file ?:
					     name	  ? name->holder :
							    NULL);
		above->has_shown_below |= !above->state.mode;
		change_free(change);
		return;
	}
	change_fill_state(walk, change);
	/* What someone else has put into a directory that stays is none of undo's business. */
	if (!change->state.mode && !step.is_misplaced && S_ISDIR(above->state.mode))
		change_free(change);
	else
		walk_finish(walk, &step);
}

static void directory_add_texts(const struct undo_file *directory, uint32_t checkpoint, bool all,
				struct strv *out)
{
	for (const struct undo_name *name = directory ? directory->entries : NULL; name;
	     name = name->next)
		if (all || name_before_since(name, checkpoint) ||
		    (name->holder && (S_ISDIR(name->holder->type) || name->holder->is_left_out)) ||
		    (name->actual && S_ISDIR(name->actual->type)))
			strv_add(out, name->text);
}

/* Whether the tree has each name that the session has put into the directory. */
static bool step_is_new_directory(const struct walk *walk, const struct step *step)
{
	const struct undo_file *file = step->change->now_file;

	return file && file->born > walk->checkpoint && !file->is_imported && !step->has_arrived &&
	       !S_ISDIR(step->change->state.mode) && !walk->changes->tree->is_incomplete;
}

static void walk_directory(const struct walk *walk, const struct step *step)
{
	struct opener *opener = &walk->changes->opener;
	_cleanup_(strv_clear) struct strv texts = { 0 };
	const struct change *change = step->change;
	struct step same = *step;

	if (change->file && change->file == change->now_file) {
		same.has_arrived = false;
		directory_add_texts(change->file, walk->checkpoint, false, &texts);
	} else if (walk->changes->only_counts && step_is_new_directory(walk, step)) {
		for (const struct undo_name *name = change->now_file->entries; name;
		     name = name->next)
			if (name->now.mode)
				strv_add(&texts, name->text);
	} else {
		directory_add_texts(change->file, walk->checkpoint, true, &texts);
		if (S_ISDIR(change->state.mode) && change->source)
			opener_list(opener, change->source, &texts);
		if (S_ISDIR(change->now.mode))
			opener_list(opener, change->path, &texts);
	}
	if (texts.count)
		qsort(texts.at, texts.count, sizeof(*texts.at), name_compare);
	for (size_t i = 0; i < texts.count; i++)
		if (!i || !streq(texts.at[i], texts.at[i - 1]))
			walk_entry(walk, &same, texts.at[i]);
}

static void walk_anchor(const struct walk *walk, struct undo_file *anchor)
{
	struct change *change = xcalloc(1, sizeof(*change));
	struct step step = { .change = change };

	*change = (struct change){ xstrdup(anchor->anchor), .since = UINT32_MAX, .file = anchor,
				   .source = xstrdup(anchor->anchor), .now_file = anchor };
	look_at(&walk->changes->opener, change->path, &change->now);
	change_fill_state(walk, change);
	walk_finish(walk, &step);
}

static void keep_key(void *key)
{
}

static bool change_needs_source(const struct change *change)
{
	return change->source && !change->contents && !S_ISDIR(change->state.mode) &&
	       change->has_other_contents;
}

/* A file that has to move back is left alone in both places, or in neither. */
static void changes_link_sources(struct changes *changes)
{
	void *by_path = NULL;
	bool has_moves = false;

	vec_foreach(change, &changes->all)
		has_moves |= change_needs_source(*change);
	vec_foreach(change, &changes->all)
		if (has_moves && (*change)->now.mode && (*change)->has_other_contents)
			tsearch(*change, &by_path, name_compare);
	vec_foreach(each, &changes->all) {
		struct change *change = *each, **found;

		if (!change_needs_source(change))
			continue;
		found = tfind(&change->source, &by_path, name_compare);
		change->source_change = found ? *found : NULL;
		if (found && !change->obstacle && (*found)->obstacle == OBSTACLE_OTHERS)
			change->obstacle = OBSTACLE_OTHERS;
	}
	tdestroy(by_path, keep_key);
}

void changes_find(struct changes *changes)
{
	const struct undo_tree *tree = changes->tree;
	const struct checkpoint *checkpoint = tree_find_checkpoint(tree, changes->checkpoint);
	struct walk walk = { changes, .checkpoint = changes->checkpoint };
	struct stat st;

	if (fstat(tree->journal.fd, &st) == 0)
		walk.written = timespec_nanoseconds(st.st_mtim) / 1000;
	walk.has_ended_before = tree->ended && checkpoint && checkpoint->kind >= CHECKPOINT_UNDO &&
				checkpoint->time > tree->ended;
	vec_foreach(anchor, &tree->anchors)
		walk_anchor(&walk, *anchor);
	changes_link_sources(changes);
}
