#include "undo/store/room.h"

#include "undo/store/extent.h"

/* Nothing notices the user's edits to a file that an undo has touched. */
static bool file_may_be_edited(const struct undo_tree *tree, const struct undo_file *file)
{
	for (const struct version *version = file->versions; version; version = version->earlier)
		if (tree_checkpoint_is_undo(tree, version->checkpoint))
			return true;
	for (const struct name_list *link = file->names; link; link = link->next)
		if (link->name->others_at)
			return true;
	return file->is_imported || (file->born && tree_checkpoint_is_undo(tree, file->born - 1));
}

/* Neither a whole undo nor an undo to the present checkpoint may need the copy. */
static bool copy_can_be_spared(const struct undo_tree *tree, const struct copy *copy,
			       uint32_t checkpoint)
{
	const struct undo_file *file = copy->file;
	const struct version *first =
		file->born ? NULL : file_version_since(file, 0, KEEPS_NOTHING);

	for (const struct version *version = file->versions; version; version = version->earlier)
		if (version_has_copy(version, copy->number) &&
		    (version == first || version->checkpoint >= checkpoint))
			return false;
	return !file_may_be_edited(tree, file);
}

int room_make(struct undo_tree *tree, uint64_t bytes, uint64_t limit, uint32_t checkpoint)
{
	uint64_t needed = tree->journal.length + tree->copy_bytes + bytes;
	VEC(struct copy) spared = { 0 };
	int r;

	for (size_t i = 0; needed > limit && i < tree->copies.count; i++) {
		const struct copy *copy = &tree->copies.at[i];

		if (copy_can_be_spared(tree, copy, checkpoint)) {
			vec_push(&spared, *copy);
			needed -= copy->size;
		}
	}
	r = needed > limit ? -EDQUOT : 0;
	for (size_t i = 0; r == 0 && i < spared.count; i++) {
		_cleanup_free_ char *name = copy_name(spared.at[i].number);

		tree_prune_copy(tree, &spared.at[i]);
		r = undo_journal_flush(&tree->journal);
		if (r == 0)
			unlinkat(tree->journal.directory, name, 0);
	}
	vec_clear(&spared);
	return r;
}
