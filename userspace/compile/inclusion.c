#include "compile/inclusion.h"

enum result {
	GOAL_OPEN,
	GOAL_HOLDS,
	GOAL_FAILS,
};

/* Assumes that the goal in next holds until it is checked. Returns false if it is known to fail. */
static bool inclusion_assume(struct inclusion *inclusion)
{
	uint32_t number = intern_add(&inclusion->goals, inclusion->next.at, inclusion->next.count);

	inclusion->work += inclusion->next.count;
	if (number == inclusion->results.count)
		vec_push(&inclusion->results, GOAL_OPEN);
	if (inclusion->results.at[number] == GOAL_OPEN) {
		inclusion->results.at[number] = GOAL_HOLDS;
		vec_push(&inclusion->assumed, number);
	}
	return inclusion->results.at[number] == GOAL_HOLDS;
}

/* Byte 0 stands for one that no pattern names, which leads to no more nodes than any other. */
static bool edge_takes(const struct edge *edge, unsigned int byte)
{
	return edge->low ? edge->low <= byte && byte <= edge->high : byte != '/';
}

/* Carries the goal over one byte, which leads its first node to the target. */
static bool inclusion_step(struct inclusion *inclusion, unsigned int byte, uint32_t target)
{
	const struct nfa *nfa = inclusion->nfa;
	struct words *next = &inclusion->next;

	/* Node 0 sorts first, and keeps the place of the inner node. */
	next->count = inclusion->entered.count = 0;
	vec_push(next, 0);
	for (size_t i = 1; i < inclusion->goal.count; i++)
		for (uint32_t at = nfa->nodes.at[inclusion->goal.at[i]].edges; at;
		     at = nfa->edges.at[at].next)
			if (edge_takes(&nfa->edges.at[at], byte))
				nfa_enter(nfa, nfa->edges.at[at].target, next);
	words_sort(next);
	vec_foreach(outer, next)
		if (nfa->nodes.at[*outer].role == NODE_MATCHED)
			return true;

	nfa_enter(nfa, target, &inclusion->entered);
	vec_foreach(inner, &inclusion->entered) {
		next->at[0] = *inner;
		if (nfa->nodes.at[*inner].role == NODE_MATCHED || !inclusion_assume(inclusion))
			return false;
	}
	return true;
}

static bool inclusion_check(struct inclusion *inclusion, uint32_t number)
{
	const struct nfa *nfa = inclusion->nfa;
	const struct node *inner;
	bool ends_here = false;

	intern_get(&inclusion->goals, number, &inclusion->goal);
	inner = &nfa->nodes.at[inclusion->goal.at[0]];
	for (size_t i = 1; i < inclusion->goal.count; i++)
		ends_here |= nfa->nodes.at[inclusion->goal.at[i]].rule != 0;
	if (inclusion->goal.count == 1 || (inner->rule && !ends_here))
		return false;

	for (uint32_t at = inner->edges; at; at = nfa->edges.at[at].next) {
		const struct edge *edge = &nfa->edges.at[at];

		for (unsigned int byte = edge->low; byte <= edge->high; byte++)
			if (!inclusion_step(inclusion, byte, edge->target))
				return false;
	}
	return true;
}

bool inclusion_holds(struct inclusion *inclusion, uint32_t outer, uint32_t inner)
{
	struct words *assumed = &inclusion->assumed;

	assumed->count = inclusion->next.count = 0;
	vec_push(&inclusion->next, inner);
	vec_push(&inclusion->next, outer);
	if (!inclusion_assume(inclusion))
		return false;

	for (size_t i = 0; i < assumed->count; i++) {
		if (inclusion_check(inclusion, assumed->at[i]))
			continue;
		vec_foreach(number, assumed)
			inclusion->results.at[*number] = GOAL_OPEN;
		inclusion->results.at[assumed->at[0]] = GOAL_FAILS;
		inclusion->results.at[assumed->at[i]] = GOAL_FAILS;
		return false;
	}
	return true;
}

void inclusion_clear(struct inclusion *inclusion)
{
	intern_clear(&inclusion->goals);
	words_clear(&inclusion->results);
	words_clear(&inclusion->assumed);
	words_clear(&inclusion->goal);
	words_clear(&inclusion->next);
	words_clear(&inclusion->entered);
}
