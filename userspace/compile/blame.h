/* Names the rules that have made a policy too complex. */
#pragma once

#include "compile/nfa.h"

/* Counts, for each rule, its nodes in the set that lie behind a wildcard. */
void blame_add(uint32_t *counts, const struct nfa *nfa, const struct words *set);
/* Names the rules with the highest counts in the diagnostic, and returns -E2BIG. */
int blame_report(uint32_t *counts, const struct policy *policy, struct diag *diag);
