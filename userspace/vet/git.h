/* The few things for which the launcher runs the user's git, with none of its hooks. */
#pragma once

#include "base/strv.h"
#include "vet/file.h"

/* Whether the index has these contents for the file, but for the ends of their lines. */
bool git_index_has(const struct vet_file *file, const struct contents *contents);
/* Adds each path in the index that has one of the parts, unless git is told to leave it alone. */
int git_list_index(const char *tree, const char *index, const struct strv *parts, struct strv *out);
/*
 * If the index has these contents for the file, has git take the file as unchanged. The user's next
 * 'git add -A' would otherwise commit a revert. Returns whether it did.
 */
bool git_skip_if_indexed(const struct vet_file *file, const struct contents *contents);
void git_stop_skipping(const struct vet_file *file);
/* Merges the change from base to other into ours, line by line. */
int git_merge_contents(const struct contents *ours, const struct contents *base,
		       const struct contents *other, struct contents *ret);
/* The same for configuration, key by key. No session may be able to write the scratch file. */
int git_merge_settings(const struct contents *ours, const struct contents *base,
		       const struct contents *other, const char *scratch, struct contents *ret);
