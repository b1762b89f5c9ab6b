/* The exit summary: what a session was refused, and how to allow each thing. */
#pragma once

#include "cli/run/session.h"

/* Prints it on standard error, once the session has ended. */
int run_summary_print(const struct run_options *options, const struct plan *plan,
		      const struct opened *session, const char *tmp, struct diag *diag);
/* Names the variables that the session did not get, because they look like secrets. */
void run_summary_print_removed(const struct run_options *options, const struct plan *plan);
