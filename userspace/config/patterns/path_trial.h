/*
 * Matches the patterns of paths directly. For a few paths that takes less time than compiling a
 * table would.
 */
#pragma once

#include "base/strv.h"

#define ANY_LEVELS "/**/"

/* Patterns against one path. */
struct path_trial {
	int flags; /* of fnmatch() */
	bool covers;
	bool guards;	    /* some pattern goes on below the path */
	struct strv *tails; /* Unless this is NULL, it gets what those have left to match. */
};

/* Both start with a '/', or are used up. */
void path_trial_run(struct path_trial *trial, const char *pattern, const char *path);
struct path_trial patterns_try(const struct strv *patterns, const char *path, int flags);

/* Appends an ending to each pattern that does not end in '/'. */
void patterns_end_with(struct strv *patterns, const char *end);
/*
 * Adds a pattern, unless it covers the whole workspace. One that can start anywhere then starts in
 * the workspace, so that the name of a directory above the workspace counts for nothing.
 */
void pattern_add_anchored(const char *workspace, const char *pattern, struct strv *out);
