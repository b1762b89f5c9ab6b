/* What a user's environment and settings add to an agent's profile. */
#pragma once

#include "config/resolve/plan.h"

struct agent_setup {
	struct plan *plan; /* gets a note for each setting that cannot be followed */
	/* The user's arguments, up to a NULL. It is NULL if the command is not this agent. */
	char *const *arguments;
	bool strict; /* the base profile is strict, which distrusts the workspace */
	/* agent_settings_read() fills in the rest. */
	struct strv hosts; /* HOST:PORT */
	struct strv keys;  /* names of variables */
	struct strv added; /* arguments that go before the user's */
};

void agent_settings_read(const char *agent, struct agent_setup *setup);
void agent_setup_clear(struct agent_setup *setup);
/* Whether the text names one variable, with no wildcard. */
bool agent_is_variable(const char *name);
/* A file in the directory that a variable names, or else in the usual one below home. */
char *agent_settings_path(const char *variable, const char *home, const char *usual,
			  const char *name) _allocates_;
/* The file of this name among Claude Code's settings for every project. The caller frees it. */
char *agent_claude_file(const char *home, const char *name) _allocates_;
