/* From the fork to the command. Nothing is executed unless every step has succeeded. */
#pragma once

#include "cli/run/session.h"
#include "cli/run/signals.h"

/* The launcher's child calls these two in turn. Each exits if it fails. */
void run_child_enter(const struct run_options *options, const struct opened *session,
		     const struct run_signals *signals, pid_t launcher);
_Noreturn void run_child_exec(char **command, char **environment);
