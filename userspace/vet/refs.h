/* The commits that a repository's branches and HEAD point at, read without starting git. */
#pragma once

#include "base/vec.h"

#define COMMIT_ID_DIGITS 40

struct tip {
	char id[COMMIT_ID_DIGITS + 1];
	bool is_recent; /* every file that names it has changed since the given time */
};

struct tips {
	struct tip *at;
	size_t count;
	size_t capacity;
};

/* A time of zero makes none recent. Gives each once, in the order of their ids. Tags are left out:
 * they are many, and seldom off a branch. */
void refs_read(const char *git, const char *common, const struct timespec *since, struct tips *ret);
void tips_clear(struct tips *tips);
