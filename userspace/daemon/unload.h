/* Taking Cordon out of the kernel, before it is uninstalled. */
#pragma once

#include "base/diag.h"
#include "base/strv.h"

/* Adds the id of each outermost session that has a process. It asks no daemon. */
int unload_list_sessions(struct strv *ids, struct diag *diag);
/* The caller holds the daemon's lock. While a session runs, this refuses or else kills it first. */
int unload(bool end_sessions, struct diag *diag);
