/* The agents that have a profile, each with the marks by which a command is known to start it. */
#pragma once

#include "config/load/stack.h"

struct known_agent {
	char *profile; /* A shipped profile's name, or a file's path. */
	struct strv names;
	struct strv common_names; /* Other programs have these too. */
	struct strv packages;
	struct strv paths; /* fnmatch() globs */
};

/* The first that fits a command wins. */
struct catalogue VEC_OF(struct known_agent);

void catalogue_add_shipped(struct catalogue *catalogue);
/* Adds the files in the user's directories of agents. */
int catalogue_add_own(struct catalogue *catalogue, const char *home, struct diag *diag);
/* Adds the user's files in a stack that have an 'agent' key. */
void catalogue_add_stack(struct catalogue *catalogue, const struct stack *stack);
void catalogue_clear(struct catalogue *catalogue);
