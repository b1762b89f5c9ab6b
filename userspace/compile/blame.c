#include "compile/blame.h"

#include "base/buf.h"

#define NAMED_RULES 4

void blame_add(uint32_t *counts, const struct nfa *nfa, const struct words *set)
{
	vec_foreach(number, set)
		counts[nfa->nodes.at[*number].author] += nfa->nodes.at[*number].follows_wildcard;
}

static const struct rule *take_worst(uint32_t *counts, const struct policy *policy, bool shipped)
{
	uint32_t *worst = NULL;

	for (size_t i = 0; i < policy->rules.count; i++)
		if (counts[i] > (worst ? *worst : 0) &&
		    (policy->rules.at[i].origin == ORIGIN_SHIPPED) == shipped)
			worst = &counts[i];
	if (!worst)
		return NULL;
	*worst = 0;
	return &policy->rules.at[worst - counts];
}

int blame_report(uint32_t *counts, const struct policy *policy, struct diag *diag)
{
	_cleanup_(buf_clear) struct buf names = { 0 };
	const struct rule *rule;

	/* A person can change only their own rules, so a profile's are named as a last resort. */
	for (int shipped = 0; shipped <= 1 && !names.count; shipped++)
		for (int i = 0; i < NAMED_RULES && (rule = take_worst(counts, policy, shipped));
		     i++)
			buf_addf(&names, "%s '%s' (%s)", i ? "," : ", because of rules such as",
				 rule->text ?: "", rule->source ?: "");
	diag_set(diag, -E2BIG, "the policy is too complex to compile%s", names.at ?: "");
	return diag_fix(diag, -E2BIG,
			"use fewer wildcards within one name, let such rules share one 'except', "
			"or name fewer options in the rules for one subcommand");
}
