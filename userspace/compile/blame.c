#include "compile/blame.h"

#include "base/buf.h"

#define NAMED_RULES 4

void blame_add(struct blame *blame, const struct nfa *nfa, const struct words *set)
{
	vec_foreach(number, set) {
		const struct node *node = &nfa->nodes.at[*number];

		while (blame->counts.count <= node->author)
			vec_push(&blame->counts, 0);
		blame->counts.at[node->author] += node->follows_wildcard;
	}
}

/* A person can change only their own rules, so the others are named only in the absence of those.
 */
static const struct rule *blame_take_worst(struct blame *blame, const struct policy *policy,
					   bool is_written)
{
	uint32_t *worst = NULL;

	vec_foreach(count, &blame->counts) {
		enum origin origin = policy->rules.at[count - blame->counts.at].origin;

		if (*count > (worst ? *worst : 0) && (origin != ORIGIN_SHIPPED) == is_written)
			worst = count;
	}
	if (!worst)
		return NULL;
	*worst = 0;
	return &policy->rules.at[worst - blame->counts.at];
}

int blame_report(struct blame *blame, const struct policy *policy, struct diag *diag)
{
	_cleanup_(buf_clear) struct buf names = { 0 };
	const struct rule *rule;

	for (int is_written = true; is_written >= 0 && !names.count; is_written--)
		for (int i = 0;
		     i < NAMED_RULES && (rule = blame_take_worst(blame, policy, is_written)); i++)
			buf_addf(&names, "%s '%s' (%s)", i ? "," : ", because of rules such as",
				 rule->text ?: "", rule->source ?: "");
	diag_set(diag, -E2BIG, "the policy is too complex to compile%s", names.at ?: "");
	return diag_fix(
		diag, -E2BIG,
		"use fewer wildcards within one name, let such rules share one 'except', or "
		"name fewer options in the rules for one subcommand");
}

void blame_clear(struct blame *blame)
{
	words_clear(&blame->counts);
}
