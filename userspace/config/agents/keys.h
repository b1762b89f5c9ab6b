/* An agent hands its environment to its commands, so the session gets stand-ins for its keys. */
#pragma once

#include "config/agents/steps.h"

/* The plan's policies must be complete, and the steps taken but not finished. */
int agent_keys_add(struct steps *steps, const struct agent_context *context, struct diag *diag);
