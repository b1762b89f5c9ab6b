/*
 * Programs can attach and never run, or misread a kernel that has changed. So the daemon serves
 * only after a test session has had the right results (proof/checks.h).
 */
#pragma once

#include "daemon/daemon.h"

/* Programs that have passed every check since the boot get only the basic checks. */
int proof_run(struct daemon *daemon, struct diag *diag);
