/* Closes the files that links among the secrets lead to. A file is judged by where it really is. */
#pragma once

#include "config/plan.h"

/* Adds the last name of each rule with wildcards that can refuse reading a file in the workspace.
 */
void targets_list_names(const struct plan *plan, struct strv *out);
/*
 * Takes the links of such names that the workspace has. It looks for those among the profile's
 * secrets itself, unless an enclosing session would refuse that.
 */
void targets_close(struct plan *plan, const struct strv *links, bool is_nested);
