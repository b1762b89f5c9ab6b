#include "rules/policy.h"

#include "rules/command.h"
#include "rules/pattern.h"

const char *const class_names[] = { CLASS_NAMES };
const char *const effect_names[] = { "allow", "ask", "deny", "grant", "quiet" };
const char *const origin_names[] = { "user", "shipped", "built-in", "answer" };
const char *const condition_names[] = { "always", "private", "not-own" };
const char *const verdict_names[] = { "deny", "ask", "allow" };

const struct rule *policy_rule_of(const struct policy *policy, __u32 decision)
{
	size_t number = DECISION_RULE(decision);

	return number && number <= policy->rules.count ? &policy->rules.at[number - 1] : NULL;
}

bool rule_lifted_by(const struct rule *rule, const struct rule *grant)
{
	bool liftable = rule->effect == EFFECT_ASK ||
			(rule->effect == EFFECT_DENY && rule->origin == ORIGIN_SHIPPED &&
			 grant->origin != ORIGIN_ANSWER);

	if (!liftable || rule->class != grant->class)
		return false;
	vec_foreach(target, &grant->match) {
		_cleanup_free_ char *least =
			**target == KEY_COMMAND ? command_least(*target) : NULL;

		if (!patterns_cover(&rule->match, least ?: *target))
			return false;
	}
	return true;
}

bool rule_covers_pattern(const struct rule *rule, const char *target)
{
	return patterns_cover(&rule->match, target) && !patterns_cover(&rule->except, target);
}

bool policy_seems_to_allow(const struct policy *policy, enum access_class class, const char *target)
{
	bool is_open = policy->defaults[class] == VERDICT_ALLOW;
	const struct rule *grant = NULL;
	/* With a copy, the loop need not load the bounds again for each rule. */
	const typeof(policy->rules) rules = policy->rules;

	vec_foreach(rule, &rules) {
		if (rule->class == class &&
		    (rule->effect == EFFECT_GRANT || (rule->effect == EFFECT_ALLOW && !is_open)) &&
		    rule_covers_pattern(rule, target)) {
			is_open = true;
			grant = rule->effect == EFFECT_GRANT ? rule : grant;
		}
	}
	for (size_t i = 0; i < policy->rules.count && is_open; i++) {
		const struct rule *rule = &policy->rules.at[i];

		if (rule->class == class && !rule->when &&
		    (rule->effect == EFFECT_DENY || rule->effect == EFFECT_ASK) &&
		    rule_covers_pattern(rule, target))
			is_open = grant && rule_lifted_by(rule, grant);
	}
	return is_open;
}

bool policy_has_agent_rules(const struct policy *policy)
{
	vec_foreach(rule, &policy->rules)
		if (rule->for_agent)
			return true;
	return false;
}

void policy_view_as_agent(struct policy *policy)
{
	vec_foreach(rule, &policy->rules)
		rule->for_agent = false;
}

struct rule rule_copy(const struct rule *rule)
{
	struct rule copy = *rule;

	copy.text = xstrdup(rule->text);
	copy.source = xstrdup(rule->source);
	copy.why = rule->why ? xstrdup(rule->why) : NULL;
	copy.has_static_texts = false;
	copy.match = copy.except = (struct strv){ 0 };
	strv_add_all(&copy.match, &rule->match);
	strv_add_all(&copy.except, &rule->except);
	return copy;
}

void rule_clear(struct rule *rule)
{
	if (!rule->has_static_texts) {
		free(rule->text);
		free(rule->why);
	}
	free(rule->source);
	strv_clear(&rule->match);
	strv_clear(&rule->except);
	*rule = (struct rule){ 0 };
}

void policy_clear(struct policy *policy)
{
	if (!policy->block_bytes)
		vec_foreach(rule, &policy->rules)
			rule_clear(rule);
	vec_clear(&policy->rules);
	policy->block_bytes = 0;
}
