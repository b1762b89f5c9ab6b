#include "compile/readings.h"

/* Node 0, which is unused and does not wait, stands for one that was dropped. */
static bool is_redundant(const struct survey *survey, struct inclusion *inclusion,
			 const struct words *set, uint32_t number)
{
	const struct node *nodes = inclusion->nfa->nodes.at;

	if (nodes[number].role != NODE_MATCH)
		return false;
	vec_foreach(other, set)
		if (nodes[*other].waits && *other != number &&
		    survey_stands_for(survey, nodes[*other].group, nodes[number].group) &&
		    inclusion_holds(inclusion, *other, number))
			return true;
	return false;
}

/* Whether another word stands for the node's operand too, and yet a third could. */
static bool has_rivals(const struct nfa *nfa, const struct words *set, const struct node *node)
{
	bool second = false, third = false;

	vec_foreach(number, set) {
		const struct node *other = &nfa->nodes.at[*number];

		second |= other->place == node->place && other->operand != node->operand;
		third |= other->seeks == node->place;
	}
	return second && third;
}

void readings_thin(const struct survey *survey, struct inclusion *inclusion, struct words *set)
{
	const struct nfa *nfa = inclusion->nfa;
	size_t kept = 0;

	/* Of two nodes that match the same, that of the earlier rule stays. */
	for (size_t i = set->count; i--;)
		if (is_redundant(survey, inclusion, set, set->at[i]))
			set->at[i] = 0;
	vec_foreach(number, set)
		if (*number)
			set->at[kept++] = *number;
	set->count = kept;

	for (size_t i = 0; i < kept; i++) {
		const struct node *node = &nfa->nodes.at[set->at[i]];

		if (node->operand && !survey->groups->at[node->group].is_forked &&
		    has_rivals(nfa, set, node))
			vec_push(set, node->leads_to);
	}
}
