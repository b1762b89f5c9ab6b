/* Finds secrets in a policy, which the log, 'cordon show' and the session itself can read. */
#pragma once

#include "config/resolve/plan.h"

/* The warnings give the place, and never the text. */
void lint_secrets(struct plan *plan);
