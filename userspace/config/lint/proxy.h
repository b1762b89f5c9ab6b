/* The lint for a rule that opens a proxy, and so every host behind it. */
#pragma once

#include "config/resolve/plan.h"

void proxy_lint(struct plan *plan);
