/* Refuses the targets of links among the secrets, since a file is judged by its real path. */
#pragma once

#include "config/resolve/plan.h"

/* Adds the last component of each wildcard rule that can refuse a read in the workspace. */
void targets_list_names(const struct plan *plan, struct strv *out);

enum targets_use {
	TARGETS_QUESTION,
	TARGETS_LAUNCH, /* which leaves a note of the links */
	TARGETS_NESTED, /* which must not look at the profile's secrets */
};

/* found has the workspace's links with such names. Links in the profile's secrets are added. */
void targets_close(struct plan *plan, const struct strv *found, enum targets_use use);
