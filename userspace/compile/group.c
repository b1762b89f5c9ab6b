#include "compile/group.h"

static const struct {
	enum verdict verdict;
	enum rank rank;
} levels[] = {
	[LEVEL_ALLOW] = { VERDICT_ALLOW, RANK_ALLOW },
	[LEVEL_GRANT_OVER_ASK] = { VERDICT_ALLOW, RANK_GRANT_OVER_ASK },
	[LEVEL_GRANT_OVER_DENY] = { VERDICT_ALLOW, RANK_GRANT_OVER_DENY },
	[LEVEL_ASK] = { VERDICT_ASK, RANK_ASK },
	[LEVEL_SHIPPED_DENY] = { VERDICT_DENY, RANK_SHIPPED_DENY },
	[LEVEL_DENY] = { VERDICT_DENY, RANK_DENY },
	[LEVEL_FREE] = { VERDICT_ALLOW, RANK_FREE },
	[LEVEL_CLOSED] = { VERDICT_DENY, RANK_CLOSED },
};

enum verdict level_verdict(enum level level)
{
	return levels[level].verdict;
}

bool rule_may_fork(const struct rule *rule)
{
	vec_foreach(pattern, &rule->match)
		if (**pattern != '/' && **pattern != KEY_COMMAND)
			return false;
	return (rule->origin == ORIGIN_USER || rule->origin == ORIGIN_ANSWER) && !rule->when &&
	       (rule->class != CLASS_COMMAND || rule->effect == EFFECT_ASK ||
		rule->effect == EFFECT_DENY);
}

/* A grant starts as an allow, and rises with what it turns out to lift. */
static enum level rule_level(const struct rule *rule)
{
	switch (rule->effect) {
	case EFFECT_DENY:
		return rule->origin == ORIGIN_BUILTIN ? LEVEL_CLOSED :
		       rule->origin == ORIGIN_SHIPPED ? LEVEL_SHIPPED_DENY :
							LEVEL_DENY;
	case EFFECT_ASK:
		return LEVEL_ASK;
	case EFFECT_QUIET:
		return LEVEL_QUIET;
	case EFFECT_GRANT:
		return rule->origin == ORIGIN_BUILTIN ? LEVEL_FREE : LEVEL_ALLOW;
	default:
		return LEVEL_ALLOW;
	}
}

struct sorter {
	const struct policy *policy;
	struct groups *groups;
	struct intern keys;
	struct words key;
	bool with_forks;
};

/* Puts a rule in the group of those with the same class, level, exceptions and relatives. */
static uint32_t sorter_file(struct sorter *sorter, uint32_t index, enum level level,
			    const struct words *relatives)
{
	const struct rule *rule = &sorter->policy->rules.at[index];
	/* A grant has to be in one state with what it lifts. */
	bool is_forked = sorter->with_forks && !relatives->count && rule_may_fork(rule);
	enum rank rank = rule->when == WHEN_PRIVATE ? RANK_PRIVATE : levels[level].rank;
	struct words *key = &sorter->key;
	uint32_t number;

	key->count = 0;
	vec_push(key, rule->class);
	vec_push(key, level);
	vec_push(key, rule->when << 1 | is_forked);
	vec_push(key, relatives->count);
	vec_foreach(relative, relatives)
		vec_push(key, *relative);
	vec_foreach(pattern, &rule->except)
		for (size_t i = 0; i == 0 || (*pattern)[i - 1]; i++)
			vec_push(key, (unsigned char)(*pattern)[i]);

	number = intern_add(&sorter->keys, key->at, key->count);
	if (number == sorter->groups->count)
		vec_push(sorter->groups, (struct group){ rule->class, level, rule->when, is_forked,
							 rank, .except = &rule->except });
	vec_push(&sorter->groups->at[number].rules, index);
	return number;
}

static bool rule_is_compiled(const struct rule *rule)
{
	return rule->class < TABLE_CLASSES && !rule->for_agent;
}

static bool rule_is_grant(const struct rule *rule)
{
	return rule->effect == EFFECT_GRANT && rule->origin != ORIGIN_BUILTIN;
}

/* A grant's relatives are the rules that it lifts. Adds its group to the lifters of each. */
static void sorter_file_grant(struct sorter *sorter, uint32_t index, const struct words *liftable,
			      struct words *lifters)
{
	const struct rule *rules = sorter->policy->rules.at;
	_cleanup_(words_clear) struct words lifted = { 0 };
	enum level level = LEVEL_ALLOW;
	uint32_t group;

	vec_foreach(other, liftable) {
		bool denies = rules[*other].effect == EFFECT_DENY;

		if (!rule_lifted_by(&rules[*other], &rules[index]))
			continue;
		vec_push(&lifted, *other);
		level = MAX(level, denies ? LEVEL_GRANT_OVER_DENY : LEVEL_GRANT_OVER_ASK);
	}
	group = sorter_file(sorter, index, level, &lifted);
	if (sorter->groups->at[group].rules.count == 1)
		vec_foreach(other, &lifted)
			vec_push(&lifters[*other], group);
}

/* Cursors are merged by rank, and a grant must not outrank an ask in a branch that it never saw. */
static void groups_lower_grants(struct groups *groups)
{
	bool has_forked_ask[TABLE_CLASSES] = { 0 };

	vec_foreach(group, groups)
		has_forked_ask[group->class] |= group->is_forked && group->level == LEVEL_ASK;
	vec_foreach(group, groups)
		if (has_forked_ask[group->class] &&
		    (group->level == LEVEL_GRANT_OVER_ASK || group->level == LEVEL_GRANT_OVER_DENY))
			group->rank = RANK_ALLOW;
}

void groups_build(const struct policy *policy, bool with_forks, struct groups *ret)
{
	_cleanup_free_ struct words *lifters = xcalloc(policy->rules.count, sizeof(*lifters));
	_cleanup_(words_clear) struct words liftable = { 0 };
	struct sorter sorter = { .policy = policy, .groups = ret, .with_forks = with_forks };
	const struct rule *rules = policy->rules.at;

	*ret = (struct groups){ 0 };
	for (uint32_t i = 0; i < policy->rules.count; i++)
		if (rule_level(&rules[i]) == LEVEL_ASK ||
		    rule_level(&rules[i]) == LEVEL_SHIPPED_DENY)
			vec_push(&liftable, i);

	for (uint32_t i = 0; i < policy->rules.count; i++)
		if (rule_is_compiled(&rules[i]) && rule_is_grant(&rules[i]))
			sorter_file_grant(&sorter, i, &liftable, lifters);

	for (uint32_t i = 0; i < policy->rules.count; i++) {
		if (rule_is_compiled(&rules[i]) && !rule_is_grant(&rules[i])) {
			uint32_t group =
				sorter_file(&sorter, i, rule_level(&rules[i]), &lifters[i]);

			if (ret->at[group].rules.count == 1)
				vec_foreach(lifter, &lifters[i])
					vec_push(&ret->at[*lifter].lifts, group);
		}
		words_clear(&lifters[i]);
	}
	groups_lower_grants(ret);
	intern_clear(&sorter.keys);
	words_clear(&sorter.key);
}

void groups_clear(struct groups *groups)
{
	vec_foreach(group, groups) {
		words_clear(&group->rules);
		words_clear(&group->lifts);
	}
	vec_clear(groups);
}
