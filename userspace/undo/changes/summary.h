/* What the launcher says about a session's changes when it ends. */
#pragma once

#include "undo/changes/changes.h"

#define SUMMARY_NAMES 5

/* It has no pointer, because the saver sends it as it is. */
struct undo_summary {
	uint64_t counts[CHANGE_KINDS]; /* These leave out what is in a .git. */
	uint64_t in_repositories;
	uint64_t unkept;
	uint64_t runnable; /* The user is likely to run so many of the added and changed files. */
	char runnable_names[SUMMARY_NAMES][256];
	bool is_incomplete;
};

/* Ends the journal of a session that has no process left, and sums up its changes. */
void summary_conclude(struct undo_tree *tree, struct undo_summary *summary);
