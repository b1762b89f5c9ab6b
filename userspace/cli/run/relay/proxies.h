/* Finds the user's proxies, and points the session at the relay in their place. */
#pragma once

#include "config/resolve/plan.h"
#include "proto/relay_setup.h"

/* Fills in the setup's proxies. Returns whether there is one. */
bool proxies_find(const struct plan *plan, struct relay_setup *setup);
/* Adds NAME=VALUE for each variable that names one of them, if the plan lets the variable in. */
void proxies_list_variables(const struct plan *plan, uint16_t relay_port, struct strv *out);
