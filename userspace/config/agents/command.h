/* Tells from a command line which agent it starts, and where that is installed. */
#pragma once

#include "config/agents/catalogue.h"

struct agent_command {
	/* Its profile, as the catalogue names that, or NULL if the command is no known agent. */
	char *profile;
	/* The agent's own arguments, which follow any 'node SCRIPT' or 'npx PACKAGE'. */
	struct strv arguments;
	/*
	 * Where the command can take more arguments for the agent: before the word 'rest', or at an
	 * offset in the word 'text', which a shell reads. At most one of the two is set.
	 */
	char *const *rest;
	char *const *text;
	size_t offset;
	/* The real files and directories that it runs from. */
	struct strv programs;
};

/*
 * The command ends with NULL, and ret borrows it. Nothing is executed, and no link in the
 * repository, which may be NULL, is followed.
 */
void agent_command_find(const struct catalogue *catalogue, char *const *command,
			const char *repository, struct agent_command *ret);
/* The absolute path that execvp() would try with this PATH, or NULL. The caller frees it. */
char *agent_command_locate(const char *word, const char *path);
void agent_command_clear(struct agent_command *command);
