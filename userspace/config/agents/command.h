/* Tells from a command line which agent it starts, and where that is installed. */
#pragma once

#include "base/strv.h"

struct agent_command {
	/* The name of its profile, or NULL if the command is no known agent. */
	const char *agent;
	/* The agent's own arguments, which follow any 'node SCRIPT' or 'npx PACKAGE'. */
	char *const *arguments;
	/* The real files and directories that it runs from. */
	struct strv programs;
};

/*
 * The command ends with NULL, and ret borrows it. Nothing is executed, and no link in the
 * repository, which may be NULL, is followed.
 */
void agent_command_find(char *const *command, const char *repository, struct agent_command *ret);
void agent_command_clear(struct agent_command *command);
