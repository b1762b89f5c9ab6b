/* Fits the profiles of agents to one launch, and carries them into the layers that narrow it. */
#pragma once

#include "config/agents/command.h"
#include "config/agents/context.h"
#include "config/resolve/resolve.h"

/* The agents of one launch. */
struct agents {
	char *const *command; /* It ends with NULL, or is NULL. */
	struct agent_command found;
	VEC(struct agent_context) contexts;
	char *shipped;
	char *quoted_workspace;
	char *program_directory;
	struct variable more[3];
};

/*
 * Loads the plan's stack, with the profile of the agent that the command starts. Adds to each
 * agent's profile in it what its settings and its installation call for.
 */
int agents_load(struct agents *agents, const struct resolver *resolver,
		const char *const *references, size_t count, struct diag *diag);
/* Gives a plan that is otherwise complete the arguments, variables and files of its agents. */
int agents_launch(const struct agents *agents, struct plan *plan, struct diag *diag);
void agents_clear(struct agents *agents);

/* Lets the agents write their state in the current layer. With all, adds their other rules too. */
int agent_add_to_layer(struct resolver *resolver, bool all, struct diag *diag);
