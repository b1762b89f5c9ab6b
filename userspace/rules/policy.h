/* A resolved policy: flat rules with their sources, and a default for each class. */
#pragma once

#include "base/strv.h"
#include "shared/table.h"

#define POLICY_MAX_RULES 20000
#define POLICY_MAX_PATTERNS (1 << 20)

enum effect {
	EFFECT_ALLOW,
	EFFECT_ASK,
	EFFECT_DENY,
	EFFECT_GRANT,
	EFFECT_QUIET,
	EFFECT_COUNT,
};

enum origin {
	/* A person wrote it. No grant lifts such a deny. */
	ORIGIN_USER,
	ORIGIN_SHIPPED,
	/* Part of every policy. Such a deny beats all rules, and such a grant all the rest. */
	ORIGIN_BUILTIN,
	/* An approval. Such a grant lifts asks, and no deny. */
	ORIGIN_ANSWER,
	ORIGIN_COUNT,
};

/* The files to which a rule of the read class is limited. */
enum condition {
	WHEN_ALWAYS,
	/* For an ask: a private file that no allow or grant of read or write covers. */
	WHEN_PRIVATE,
	/* For a deny: a file that is not the session's own. */
	WHEN_NOT_OWN,
	CONDITION_COUNT,
};

struct rule {
	enum access_class class;
	enum effect effect;
	enum origin origin;
	char *text;   /* as written */
	char *source; /* "FILE:LINE", "command line" or "built-in" */
	char *why;    /* or NULL */
	/* Patterns (rules/pattern.h). The rule covers what any match covers and no except does. */
	struct strv match;
	struct strv except;
	enum condition when;
	bool for_agent; /* It counts only in a policy that policy_view_as_agent() has made. */
	bool has_static_texts; /* Its text and why are part of the program, and so are not freed. */
};

struct policy {
	enum verdict defaults[CLASS_COUNT];
	VEC(struct rule) rules;
	/*
	 * Unless this is 0, the rules were unpacked into one block of this size, and own no string.
	 * It stays the same once they borrow their strings from elsewhere.
	 */
	size_t block_bytes;
};

#define CLASS_NAMES "read", "write", "exec", "connect", "listen", "command", "env"
extern const char *const class_names[CLASS_COUNT];
extern const char *const effect_names[EFFECT_COUNT];
extern const char *const origin_names[ORIGIN_COUNT];
extern const char *const condition_names[CONDITION_COUNT];
extern const char *const verdict_names[VERDICT_ALLOW + 1];

/* The rule behind a decision, or NULL for the default. */
const struct rule *policy_rule_of(const struct policy *policy, __u32 decision);
/* Whether the grant lifts the rule, which must be liftable and cover all of the grant. */
bool rule_lifted_by(const struct rule *rule, const struct rule *grant);
/* Whether the rule covers a pattern, and no exception does. */
bool rule_covers_pattern(const struct rule *rule, const char *target);
/* Guesses the verdict on one path for this class alone, where compiling would be too slow. */
bool policy_seems_to_allow(const struct policy *policy, enum access_class class,
			   const char *target);
bool policy_has_agent_rules(const struct policy *policy);
/* Turns a policy into the agent's, in which the rules for the agent alone count. */
void policy_view_as_agent(struct policy *policy);
struct rule rule_copy(const struct rule *rule);
void rule_clear(struct rule *rule);
void policy_clear(struct policy *policy);
