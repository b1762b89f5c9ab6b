/* Whether one node of the automaton matches all that another does, whichever rules they serve. */
#pragma once

#include "compile/nfa.h"

/* It starts zeroed, except for nfa. */
struct inclusion {
	const struct nfa *nfa;
	size_t work;
	/* A goal is a node, then a set of nodes that is to match whatever it matches. */
	struct intern goals;
	struct words results; /* one for each goal */
	struct words assumed; /* the goals that the question under way rests on */
	struct words goal;
	struct words next;
	struct words entered;
};

/* Whether outer matches all that inner does. It errs towards false. */
bool inclusion_holds(struct inclusion *inclusion, uint32_t outer, uint32_t inner);
void inclusion_clear(struct inclusion *inclusion);
