/* Names the rules that have made a policy too complex. */
#pragma once

#include "compile/nfa.h"

/* Starts zeroed. */
struct blame {
	struct words counts; /* for each rule, how many of the sets had it under way */
};

/* Takes one of the sets that were made last. */
void blame_add(struct blame *blame, const struct nfa *nfa, const struct words *set);
/* Fills in the diagnostic, and returns -E2BIG. */
int blame_report(struct blame *blame, const struct policy *policy, struct diag *diag);
void blame_clear(struct blame *blame);
