/* The submodules and other worktrees that a workspace's repository keeps in its git directory. */
#pragma once

#include "config/workspace/workspace.h"

/*
 * Fills in the workspace's git_others and git_files, and adds their settings to git_hooks and
 * git_includes. It lists directories below "modules" and "worktrees", and never the work tree.
 */
void git_others_find(struct workspace *workspace);
