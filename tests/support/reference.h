/* The verdicts of a policy, worked out rule by rule. It shares no matching code with Cordon. */
#pragma once

#include "rules/policy.h"
#include "table/query.h"

/*
 * The contract leaves two things open, so a verdict is a range: whether a grant with wildcards is
 * seen to lie inside a rule, and how grants and quiet rules carry over to a file's other names.
 */
struct verdicts {
	enum verdict strictest;
	enum verdict loosest;
};

/* Whether the text has the form that rules/pattern.h describes for a path. */
bool reference_is_path_pattern(const char *pattern);
/* A target is a path, "@name", or the key of an address. */
bool reference_covers(const struct rule *rule, const char *target, bool directory, bool folded);
struct verdicts reference_judge(const struct policy *policy, enum access_class class,
				const struct query_file *file);
/* Whether a decision has a verdict in that range, and names a rule that accounts for it. */
bool reference_accepts(const struct policy *policy, enum access_class class,
		       const struct query_file *file, __u32 decision);
/* The caller frees it. */
char *reference_address_key(const struct destination *destination);
/* A target that the pattern matches. Each wildcard becomes this many bytes or names, if it can. */
char *reference_example(const char *pattern, int size);
