/* The rules in every policy: Cordon's own files stay intact, and cordon itself can run. */
#pragma once

#include "config/resolve/resolve.h"

int builtin_add_rules(struct resolver *resolver, struct diag *diag);
