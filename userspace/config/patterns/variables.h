/* Expands ~, ${NAME} and ${NAME:-fallback} in the text of a rule. */
#pragma once

#include "base/buf.h"
#include "base/diag.h"

/* One of a list. */
struct variable {
	const char *name;
	const char *value;
	const struct variable *next;
};

/* Other names come from the environment. */
struct variables {
	const char *home;
	const char *workspace;
	const char *tmp;
	/* A variable with any number of values, such as "git", and one value. Both may be NULL. */
	const char *list;
	const char *item;
	/* If this is set, the environment seems empty, and a lookup sets the flag. */
	bool *withheld;
	const char *cache;	     /* may be NULL */
	const struct variable *more; /* These hide the environment's. */
};

enum expansion {
	/* Plain text, in which only "\$" is an escape. */
	EXPAND_TEXT,
	/* The syntax of rules/pattern.h. Wildcards come from the rule, never from a value. */
	EXPAND_PATTERN,
};

/*
 * Appends to out. Fails with -ENOENT for an unset or empty variable, with -ENODATA when the text
 * needs a list that has no item, and with -EINVAL for bad syntax.
 */
int variables_expand(const struct variables *variables, const char *text, enum expansion how,
		     struct buf *out, struct diag *diag);
/* The value of a variable, or NULL. */
const char *variables_lookup(const struct variables *variables, const char *name);
/* The name of the first list, such as "git", that the text refers to, or NULL. */
const char *variables_find_list(const char *text);
/* Whether expanding the text could look at the environment. It errs towards true. */
bool variables_use_environment(const char *text);
/* The rule text that stands for exactly these bytes. The caller frees it. */
char *variables_escape(const char *literal) _allocates_;
