/* The 'agent' key of a policy file. config/agents reads its nodes once their form is checked. */
#pragma once

#include "config/parse/node.h"

/* The names that only the texts of this section may use, besides those of a rule. */
#define AGENT_SHIPPED "shipped"
#define AGENT_QUOTED_WORKSPACE "quoted_workspace"
#define AGENT_PROGRAM_DIRECTORY "program_directory"
#define AGENT_VALUE "value"

/* The rules that 'notes' makes have this reason, by which the hook knows them. */
#define AGENT_NOTES_WHY "the agent's file tools keep their notes here"

int agent_section_check(const struct node *map, struct diag *diag);
/* Whether the text names one variable, with no wildcard. */
bool agent_is_variable(const char *name);
