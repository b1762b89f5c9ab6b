/*
 * Finds the submodules and other worktrees of a workspace, and takes the settings of all its git
 * directories. It lists the directories below "modules" and "worktrees", and never the work tree.
 *
 * A note keeps what each directory and its settings held, with their stamps. So a launch reads only
 * those that have changed. What a setting leads to depends on other files, and is never kept.
 */
#pragma once

#include "config/workspace/workspace.h"

/* notes is the directory of such notes, or NULL to read everything and keep nothing. */
void git_directories_find(struct workspace *workspace, const char *notes);
