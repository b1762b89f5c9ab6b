/* The directories that a launch is about: the workspace, its git directories, and home. */
#pragma once

#include "base/diag.h"
#include "base/strv.h"
#include "config/workspace/stamp.h"

struct git_value {
	char *key;
	char *value;
	char *tree; /* in which a command would run */
};

/* The work tree of a submodule or of another worktree. */
struct git_tree {
	char *root;
	const char *git; /* one of git_others */
	/* Only a submodule in the workspace has these, and only after workspace_find_noted(). */
	struct stamp git_stamp, file_stamp;
};

/* Every path is real. */
struct workspace {
	char *root;
	char *home;
	/* Git directories that are known to belong to the root. */
	struct strv git;
	/* Those, and any other that .git points to, although a session may have edited .git. */
	struct strv git_claimed;
	/* The targets of core.hooksPath and of includes, with the links that lead to them. */
	struct strv git_hooks;
	struct strv git_includes;
	/* The git directories of submodules and other worktrees, and their .git files. */
	struct strv git_others;
	struct strv git_files;
	VEC(struct git_tree) git_trees; /* one for each of those files */
	/* Those of git_hooks that are there only because they could not be searched. */
	struct strv git_unsearched;
	/* Hooks, by their path from any work tree. */
	struct strv git_relative;
	/* The other settings that may name a file. */
	VEC(struct git_value) git_values;
};

/* given is the argument of -w, or NULL. The caller clears ret, also on failure. */
int workspace_find(const char *given, struct workspace *ret, struct diag *diag);
/*
 * The same, but faster among submodules, as it keeps a note in the state directory. That is given
 * from home, and no session may be able to write it. NULL keeps no note.
 */
int workspace_find_noted(const char *given, const char *state, struct workspace *ret,
			 struct diag *diag);
/* The caller frees ret. */
int workspace_find_home(char **ret, struct diag *diag);
void workspace_clear(struct workspace *workspace);
