/*
 * Git rewrites its index whenever it looks at the work tree, as an editor has it do all the time.
 * Such a rewrite is no change.
 */
#pragma once

#include "undo/store/extent.h"

bool path_is_git_index(const char *path);
/* A hash of what is staged, without what git has cached about the files. 0 means unknown. */
uint64_t git_index_digest(const struct extent *index);
