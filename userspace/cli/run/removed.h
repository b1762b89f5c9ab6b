/* The line that names the variables which a session did not get. */
#pragma once

#include "cli/run/options.h"

void run_removed_print(const struct run_options *options, const struct plan *plan);
