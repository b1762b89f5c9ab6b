#include "compile/fork.h"

static const struct group *group_of(const struct survey *survey, uint32_t number)
{
	return &survey->groups->at[survey->nfa->nodes.at[number].group];
}

/* The nodes after a '/' that the last name has not begun. A command forks only after an operand. */
static void branch_find_staying(const struct survey *survey, const struct words *set,
				struct words *out)
{
	const struct nfa *nfa = survey->nfa;

	vec_foreach(number, set) {
		const struct node *node = &nfa->nodes.at[*number];

		if (node->role == NODE_MATCHED && group_of(survey, *number)->class == CLASS_COMMAND)
			vec_push(out, *number);
		for (uint32_t at = node->edges; at; at = nfa->edges.at[at].next)
			if (nfa->edges.at[at].low == '/' &&
			    (!node->forks || nfa->edges.at[at].loop))
				nfa_enter(nfa, nfa->edges.at[at].target, out);
	}
	words_sort(out);
}

static bool set_has_forked_group(const struct survey *survey, const struct words *set)
{
	vec_foreach(number, set)
		if (group_of(survey, *number)->is_forked)
			return true;
	return false;
}

bool fork_split(struct survey *survey, const struct words *set, bool is_branch, struct words *next,
		struct words *fork)
{
	_cleanup_(words_clear) struct words staying = { 0 }, kept = { 0 };
	bool some_stay = !is_branch, some_leave = false;

	if (!set_has_forked_group(survey, next))
		return false;
	if (is_branch)
		branch_find_staying(survey, set, &staying);
	state_reduce(survey, next);
	fork->count = 0;
	vec_foreach(number, next) {
		bool stays = is_branch ? words_have(&staying, *number) :
					 !group_of(survey, *number)->is_forked;
		/* Each half needs the exceptions of its groups, and reducing drops the others. */
		bool is_shared = is_branch && survey->nfa->nodes.at[*number].role == NODE_EXCEPT;

		if (stays || is_shared)
			vec_push(&kept, *number);
		if (!stays || is_shared)
			vec_push(fork, *number);
		some_stay |= stays && !is_shared;
		some_leave |= !stays && !is_shared;
	}
	if (!some_stay || !some_leave)
		return false;
	words_clear(next);
	*next = kept;
	kept = (struct words){ 0 };
	return true;
}
