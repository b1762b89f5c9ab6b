/* Even `git status` makes a lock file and removes it. That alone is not worth making a store. */
#pragma once

#include "undo/store/tree.h"

/* Whether the session has only made git's locks. Once it is over, none of them may be left. */
bool tree_has_only_locks(const struct undo_tree *tree, bool is_over);
