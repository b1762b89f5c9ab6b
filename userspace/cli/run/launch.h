/* The steps of a launch, in order. */
#pragma once

#include "cli/run/options.h"

/* Returns the exit status of cordon run. */
int run_launch(struct run_options *options);
