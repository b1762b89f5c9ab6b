/* What a user's environment and settings add to an agent's profile. */
#pragma once

#include "config/agents/context.h"

/* Fills the context's settings from the places that the profile names. */
void agent_settings_read(struct agent_context *context);
/* Fills the context's hosts with those that the agent is set to use. */
void agent_settings_find_hosts(struct agent_context *context);
/* Adds the name of each variable that one entry of 'keys' stands for. */
void agent_settings_find_keys(const struct agent_context *context, const struct node *entry,
			      struct strv *out);
/* A URL as one of the context's hosts, or NULL if it names none. The caller frees it. */
char *agent_host_of_url(const char *url);
