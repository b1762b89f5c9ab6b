/* Passes each audit record on to the journal, and counts it for the metrics. */
#pragma once

#include "daemon/daemon.h"

/* Before the first record is logged. */
void relay_start(struct daemon *daemon);
/* Totals since this daemon started: those of one user, or everyone's for root. */
json_t *relay_counters(const struct daemon *daemon, uid_t uid);
void relay_stop(struct daemon *daemon);
