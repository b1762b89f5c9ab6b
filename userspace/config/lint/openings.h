/* Lints on what a person's allows and grants open: nothing, or more than they seem to. */
#pragma once

#include "config/resolve/plan.h"

/* The plan's other warnings come first, since a rule that has one is not called broad or idle too.
 */
void lint_openings(struct plan *plan, const struct workspace *workspace);
