/*
 * Programs can attach and never run, or misread a kernel that has changed. So the daemon serves
 * only after a test session has had the right results (trial.h).
 */
#pragma once

#include "daemon/cgroup/cgroup.h"
#include "daemon/kernel/table_maps.h"
#include "daemon/loop/job.h"

struct proof {
	const struct maps *maps;
	const struct cgroup_tree *tree;
	const struct mounts *mounts;
	struct workers *workers;
};

/*
 * Returns how many checks could not be tried on this machine, or a negative errno. Programs that
 * have passed every check since the boot get only the basic checks.
 */
int proof_run(const struct proof *proof, struct diag *diag);

/* The test session's agent is cordond, run with this argument and a step (agent_checks.c). */
#define PROOF_AGENT_ARGUMENT "__agent"
_Noreturn void proof_play_agent(char *program, const char *step);
