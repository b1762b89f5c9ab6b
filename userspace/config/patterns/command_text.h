/* Turns a command rule as written into the words that rules/command.h takes. */
#pragma once

#include "base/strv.h"
#include "config/patterns/variables.h"

/* Expands variables and "~", as a shell will have. Refuses what no real command would match. */
int command_text_parse(const struct variables *variables, const char *text, struct strv *words,
		       struct diag *diag);
/* Whether parsing would read the environment. Quotes can split a "${", so a search cannot tell. */
bool command_text_uses_environment(const char *text);
