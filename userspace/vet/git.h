/* The few things for which vetting runs the user's git, with none of its hooks. */
#pragma once

#include "vet/file.h"

/*
 * If the index has these contents for the file, has git take the file as unchanged. The user's next
 * 'git add -A' would otherwise commit a revert. Returns whether it did.
 */
bool git_skip_if_indexed(const struct vet_file *file, const struct contents *contents);
void git_stop_skipping(const struct vet_file *file);
/* Applies the change from base to other to ours. With keeps_both, no lines conflict. */
int git_merge_contents(const struct contents *ours, const struct contents *base,
		       const struct contents *other, bool keeps_both, struct contents *ret);
