/* Keeps cordon-resolver running. It alone holds its sockets, so lookups fail at once without it. */
#pragma once

#include "daemon/daemon.h"
#include "proto/lookup.h"

/* Turns a call into its reply. */
typedef void lookup_fn(struct daemon *daemon, struct lookup *lookup);

int resolver_process_start(struct daemon *daemon, lookup_fn *answer, struct diag *diag);
