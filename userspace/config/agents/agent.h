/* Fits the profiles of agents to one launch, and carries them into the layers that narrow it. */
#pragma once

#include "config/agents/command.h"
#include "config/resolve/resolve.h"

/*
 * Adds to each agent's profile in the plan's stack what its settings and its installation call
 * for. If the command is one of those agents, it also sets the plan's command.
 */
void agent_fit(struct plan *plan, char *const *command, const struct agent_command *found);
/* Lets the agents write their state in the current layer. With all, adds their other rules too. */
int agent_add_to_layer(struct resolver *resolver, bool all, struct diag *diag);
