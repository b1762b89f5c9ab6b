/* Examples of the accesses that a rule covers. Judging them shows what layers make of the rule. */
#pragma once

#include "explain/judges.h"

struct example {
	char *target; /* It is written as in a record. */
	bool directory;
	/* The rule does not spell it out, so it is of no use in a remedy. */
	bool invented;
	/* It is for UDP and the rule names no protocol, so the rule's author hardly meant it. */
	bool incidental;
};

struct examples {
	VEC(struct example) list;
	bool complete; /* The rule covers nothing but these. */
};

static inline struct access example_access(const struct example *example, enum access_class class)
{
	return (struct access){ class, example->target, .directory = example->directory };
}

/* Gives none for a destination or a command whose text holds a variable. */
void examples_find(const struct rule *rule, struct examples *ret);
void examples_clear(struct examples *examples);
/*
 * Whether a refusal of one example holds for all that the rule covers, as far as the refusing layer
 * shows no opening inside it.
 */
bool examples_share_refusal(const struct rule *rule, const struct finding *finding);

/* Whether this is an allow or a grant of the class. */
bool rule_opens(const struct rule *rule, enum access_class class);
bool rule_covers(const struct rule *outer, const struct rule *inner);
bool rule_names_socket(const struct rule *rule);
