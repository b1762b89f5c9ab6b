/* Who a session runs as, and the privileges that it gives up. */
#pragma once

#include "cli/run/options.h"

/* Becomes the user of --user, and refuses to go on as root without --allow-root. */
int run_identity_assume(const struct run_options *options, struct diag *diag);
/* Gives up every privilege, and every way to gain one. */
int run_identity_confine(bool nested, struct diag *diag);
