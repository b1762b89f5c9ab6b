/* The paths in git's configuration from which git takes commands to run. */
#pragma once

#include "config/parse/git_config.h"
#include "config/workspace/workspace.h"

/*
 * Fills in the workspace's git_hooks, git_includes, git_relative and git_values from the settings
 * of the machine and the user. Every value counts, also one that a later value overrides or whose
 * includeIf does not hold, since that may change. git is never run.
 */
void git_settings_find(struct workspace *workspace);
/* The same for the settings of a git directory, whose hooks run in this tree. */
void git_settings_add(struct workspace *workspace, const char *git, const char *tree);
/* The same for only those that it does not share with other worktrees. */
void git_settings_add_own(struct workspace *workspace, const char *git, const char *tree);
/* The same for one setting, which stands in this file. */
void git_settings_take(struct workspace *workspace, const char *tree, const char *file,
		       const struct git_setting *setting);
/* Whether git_settings_take() makes anything of the setting. */
bool git_settings_may_lead(const struct git_setting *setting);
/*
 * Parses the config of a git directory, and returns the descriptor that it has read. Unless tree is
 * NULL, it gets the work tree that is named there, if any, and one behind a link is an error.
 */
int git_settings_read(const char *git, struct git_config *out, char **tree);
/* Whether git runs a file of this name, in a work tree or as a server. */
bool git_settings_is_hook(const char *name);
/* Expands a leading '~' as git does, or else starts at the directory. NULL for an unknown user. */
char *git_settings_absolute(const struct workspace *workspace, const char *directory,
			    const char *value);
/* The real path in a file that holds a prefix and a path, or NULL. A FIFO does not block. */
char *git_settings_follow(const char *directory, const char *name, const char *prefix);
/* The work tree that a linked worktree's or a submodule's git directory names, or NULL. */
char *git_settings_work_tree(const char *git);
