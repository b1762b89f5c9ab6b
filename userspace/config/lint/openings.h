/* Warns of allows and grants that open nothing, or more than they seem to, as a proxy does. */
#pragma once

#include "config/resolve/plan.h"

/* Call it after lint_rules(), so that a rule with a warning is not also called broad or idle. */
void lint_openings(struct plan *plan);
