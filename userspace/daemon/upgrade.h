/*
 * An upgrade to another ABI ends no session. While the old programs still enforce alone, this
 * compiles each session's tables from its saved state into the new maps. The daemon then adopts the
 * sessions as it does after any restart.
 */
#pragma once

#include "daemon/daemon.h"

/* The daemon has its tree and its worker, and is left as it was. */
int upgrade_fill(void *daemon, struct diag *diag);
