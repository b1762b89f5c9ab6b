/* Makes the table by which the kernel tells the agent from its commands (shared/role.h). */
#pragma once

#include "config/agents/command.h"
#include "config/resolve/plan.h"

/* The plan's own layer must be complete. With no rule for the agent alone, this does nothing. */
void identity_describe(char *const *command, const struct agent_command *found, struct plan *plan);
