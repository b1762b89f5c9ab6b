/* Judges the descriptors that a process brings into a session, by the managed layers alone. */
#pragma once

#include "daemon/daemon.h"

struct hosted;

/* Records and fails for one that a layer refuses. With monitors, also records what they would. */
int descriptors_check(struct hosted *hosted, pid_t pid, bool monitors, struct diag *diag);
