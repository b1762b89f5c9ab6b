/* The few things for which vetting runs the user's git, with none of its hooks. */
#pragma once

#include "vet/file.h"

/*
 * If the index has these contents for the file, has git take the file as unchanged. The user's next
 * 'git add -A' would otherwise commit a revert. Returns whether it did.
 */
bool git_skip_if_indexed(const struct vet_file *file, const struct contents *contents);
void git_stop_skipping(const struct vet_file *file);
/* Applies the change from base to other to ours, line by line. */
int git_merge_contents(const struct contents *ours, const struct contents *base,
		       const struct contents *other, struct contents *ret);
/* The same for configuration, key by key. No session may be able to write the scratch file. */
int git_merge_settings(const struct contents *ours, const struct contents *base,
		       const struct contents *other, const char *scratch, struct contents *ret);
