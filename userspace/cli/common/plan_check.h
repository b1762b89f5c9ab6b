/* The checks of 'cordon check', for commands that must not store a policy that fails them. */
#pragma once

#include "config/layers/launch.h"

/* Loads the plan, compiles each layer, and adds the lints that a launch has no time for. */
int plan_check(const struct policy_options *options, struct plan *ret, struct diag *diag);
