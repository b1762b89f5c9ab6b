/* The state of this machine in Prometheus' text format. */
#pragma once

#include "proto/reply.h"

/* bundle is what "bundle status" reports. It may be NULL, and so may daemon. */
void prometheus_print(const struct status *daemon, const json_t *bundle, FILE *out);
/* The same for this machine. A daemon that is down is a metric, and no failure. */
int prometheus_report(void);
