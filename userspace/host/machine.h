/* Whether this machine can run Cordon, as far as any user can tell. */
#pragma once

#include "base/diag.h"

#define MACHINE_UNKNOWN 1
#define MACHINE_KERNEL_ADVICE "upgrade Cordon, or boot a kernel that its README names as tested"

struct machine_requirement {
	const char *name;
	/* Says in diag what it found. Returns 0, MACHINE_UNKNOWN, or a negative errno if unmet. */
	int (*check)(struct diag *diag);
};

/* Ends with a zeroed entry. */
extern const struct machine_requirement machine_requirements[];

/* Fails with the first unmet requirement. One that cannot be checked passes. */
int machine_check(struct diag *diag);

bool machine_runs_systemd(void);
/* How to restart cordond here, as an imperative. */
const char *machine_restart_advice(void);
