/*
 * The service that stands in for the command. The launcher stays between the caller and the
 * command, in the same process group. What is sent to it reaches the command, and it stops when
 * that does.
 */
#pragma once

#include "cli/run/loop.h"

struct run_supervisor {
	struct run_service service; /* It is busy until the command has ended. */
	pid_t child;
	bool child_stopped;
	bool saw_interrupt;
	int status;
	bool interrupted; /* The command has died of a Ctrl-C. */
};

void run_supervise_start(struct run_supervisor *supervisor, struct run_loop *loop, pid_t child);
/* Returns the launcher's exit status, unless the launcher has to die as the command did. */
int run_supervise_exit(const struct run_supervisor *supervisor);
