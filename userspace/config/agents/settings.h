/* What a user's environment and settings add to an agent's profile. */
#pragma once

#include "config/agents/context.h"

/* Fills the context's settings from the places that the profile names. */
void agent_settings_read(struct agent_context *context);
/* Adds each HOST:PORT that the agent is set to use. */
void agent_settings_find_hosts(const struct agent_context *context, struct strv *out);
/* Adds the name of each variable in which the agent is set to find a key. */
void agent_settings_find_keys(const struct agent_context *context, struct strv *out);
