/* An agent hands its environment to its commands, so the session gets stand-ins for its keys. */
#pragma once

#include "config/agents/context.h"

/* The plan's policies must be complete. */
int agent_keys_add(const struct agent_context *context, struct diag *diag);
