/* A path pattern, split where its first wildcard is. None of this touches the filesystem. */
#pragma once

#include "base/diag.h"
#include "base/strv.h"

struct glob {
	char *prefix; /* an absolute path, as plain bytes */
	char *tail; /* "", or the rest of the pattern from a '/' on. It is freed with the prefix. */
};

/* Anchors and normalises the output of variables_expand(). */
int glob_parse(const char *text, const char *workspace, struct glob *ret, struct diag *diag);
/*
 * Whether glob_pattern() would give back this text, once it is parsed. It errs towards false. If
 * so, the tail starts after prefix_length bytes.
 */
bool glob_is_normal(const char *text, size_t *prefix_length);

/* The pattern for a tail below a path. The caller frees it. */
char *glob_pattern(const char *path, const char *tail) _allocates_;
/*
 * Adds the tails that remain once the glob has matched the last name of path. A name that is only
 * passed over by a "**" in the middle of the glob does not count as matched.
 */
void glob_tails_after(const struct glob *glob, const char *path, struct strv *tails);
/* patterns_cover() for a file: a pattern for directories counts only if it covers the parent. */
bool glob_covers_file(const struct strv *patterns, const char *target);
void glob_clear(struct glob *glob);
