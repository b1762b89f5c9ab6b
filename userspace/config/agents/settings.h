/* What a user's environment and settings add to an agent's profile. */
#pragma once

#include "base/diag.h"
#include "config/workspace/workspace.h"

struct agent_needs {
	struct strv hosts; /* HOST:PORT */
	struct strv keys;  /* names of variables */
	/* To go before the user's own. */
	struct strv arguments;
	/* Settings that could not be followed. */
	VEC(struct diag) notes;
};

struct agent_launch {
	const struct workspace *workspace;
	/* The user's arguments for the agent, up to a NULL. NULL if it is not the command. */
	char *const *arguments;
	bool distrust_workspace;
};

void agent_settings_read(const char *agent, const struct agent_launch *launch,
			 struct agent_needs *ret);
void agent_needs_clear(struct agent_needs *needs);
/* Whether the text names one variable, with no wildcard. */
bool agent_is_variable(const char *name);
/* A file in the directory that a variable names, or else in the usual one below home. */
char *agent_settings_path(const char *variable, const char *home, const char *usual,
			  const char *name) _allocates_;
/* The file of this name among Claude Code's settings for every project. The caller frees it. */
char *agent_claude_file(const char *home, const char *name) _allocates_;
