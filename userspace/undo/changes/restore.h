/*
 * Takes changes back. Undo treats itself as it treats a session: it begins a checkpoint, keeps
 * what it will replace, and writes each step to the journal before it takes it. So a redo is an
 * undo to that checkpoint, and an undo that was killed has only left more changes to take back.
 */
#pragma once

#include "undo/changes/changes.h"

/* Undo gives a file such a name for a moment. */
#define RESTORE_DRAFT_PREFIX ".cordon-undo-"

/* Selects what is at or below the paths, or with none all, and was touched by this checkpoint. */
void restore_select(struct changes *changes, const struct strv *paths, uint32_t until, bool forces);

static inline bool change_is_due(const struct change *change)
{
	return change->is_selected && change->kind && !change->obstacle;
}

/* Gives each change that fails an obstacle. It fails itself only if it has changed nothing. */
int restore_run(struct changes *changes, enum checkpoint_kind kind);

/* Finds the latest undo that has not been redone, and the last checkpoint that belongs to it. */
bool restore_find_redo(const struct undo_tree *tree, uint32_t *first, uint32_t *last);
