/*
 * Leaves an agent its API, its key and its state. The source's rules bind only the agent's
 * commands, and Cordon's bind the agent too.
 */
#pragma once

#include "import/draft.h"

extern const char *const agent_names[AGENT_KINDS];

/* Whether a wanted agent keeps its key in this variable. */
bool agent_has_key(const struct draft *draft, const char *variable);
/* After draft_settle(): opens what the wanted agents need, and cuts it out of each restriction. */
void agent_spare(struct draft *draft);
