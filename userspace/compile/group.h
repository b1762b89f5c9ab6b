/*
 * Sorts rules into groups. Rules of one group differ only in what they match, so the automaton
 * has to remember whether some rule of a group has matched, and not which combination of them.
 */
#pragma once

#include "base/intern.h"
#include "rules/policy.h"

/* Of the groups that match and are not lifted, the one with the highest level decides. */
enum level {
	LEVEL_QUIET, /* decides nothing */
	LEVEL_ALLOW,
	LEVEL_GRANT_OVER_ASK,
	LEVEL_GRANT_OVER_DENY,
	LEVEL_ASK,
	LEVEL_SHIPPED_DENY,
	LEVEL_DENY,
	LEVEL_FREE,
	LEVEL_CLOSED,
};

struct group {
	enum access_class class;
	enum level level;
	enum condition when;
	bool is_forked; /* it is followed in a branch (compile/fork.h) */
	enum rank rank;
	const struct strv *except;
	struct words rules; /* indexes into the policy */
	struct words lifts; /* for a grant, the groups that it lifts */
};

struct groups VEC_OF(struct group);

/* Whether a branch can follow the rule, unless it lifts another or is lifted. */
bool rule_may_fork(const struct rule *rule);
void groups_build(const struct policy *policy, bool with_forks, struct groups *ret);
void groups_clear(struct groups *groups);

enum verdict level_verdict(enum level level);
