/* Closes the files that links among the secrets lead to. A file is judged by where it really is. */
#pragma once

#include "config/resolve/plan.h"

/* Adds the last name of each rule with wildcards that can refuse reading a file in the workspace.
 */
void targets_list_names(const struct plan *plan, struct strv *out);

enum targets_use {
	TARGETS_QUESTION,
	TARGETS_LAUNCH, /* which leaves a note of the links */
	TARGETS_NESTED, /* where an enclosing session would refuse a look at the profile's secrets
			 */
};

/* Takes the links of such names in the workspace, and looks for those among the profile's secrets.
 */
void targets_close(struct plan *plan, const struct strv *found, enum targets_use use);
