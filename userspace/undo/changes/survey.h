/* Finds out where the files of a tree are now, and what its names hold. */
#pragma once

#include "undo/store/opener.h"
#include "undo/store/tree.h"

/* Fills in the members of files and names that are a survey's. */
void survey_tree(struct undo_tree *tree, struct opener *opener);
/* Writes down what the survey has found, so that the tree expects just that. */
void survey_settle(struct undo_tree *tree);
/* Also notes how each changed name has been left, unless that is known. */
void survey_seal(struct undo_tree *tree);

/* A path that cannot be reached looks free. Returns 0 then too, unless access was refused. */
int look_at(struct opener *opener, const char *path, struct look *ret);
/* Whether nobody has changed the name since it was left so. */
bool look_is_same(const struct look *left, const struct look *now);
