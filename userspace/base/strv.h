/* A vector of strings that it owns, and string predicates. */
#pragma once

#include "base/vec.h"

struct strv VEC_OF(char *);

/* These add copies. */
void strv_add(struct strv *strv, const char *text);
void strv_add_all(struct strv *strv, const struct strv *texts);
/* Takes the string over, and drops it if an equal one is present. */
void strv_take_unique(struct strv *strv, char *text);
bool strv_contains(const struct strv *strv, const char *text);
void strv_clear(struct strv *strv);

/* The index of a name in an array of names, or -1. */
#define name_index(names, name) name_find(names, ARRAY_SIZE(names), name)
int name_find(const char *const *names, size_t count, const char *name);

static inline bool streq(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

/* What follows the prefix, or NULL. */
static inline const char *startswith(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}
