/* Hands records to cordond in order, from one thread, so that a slow daemon stalls no stream. */
#pragma once

#include "base/diag.h"
#include "proto/relayed.h"

/* It borrows the session's id. */
int recorder_start(const char *session, struct diag *diag);
/*
 * Queues a copy. A refusal is waited for, because the hook and the summary look for it as soon as
 * its client has failed. Nothing waits for a daemon that has stopped answering.
 */
void recorder_add(const struct relayed *relayed);
/* Waits until all that is queued has been logged, for at most RELAY_END_SECONDS. */
void recorder_flush(void);
