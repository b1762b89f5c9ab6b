/* The state of this machine in Prometheus' text format. */
#pragma once

#include "bundle/store.h"
#include "proto/reply.h"

/* daemon is NULL if cordond did not answer, and bundle if the store cannot be read. */
void prometheus_print(const struct status *daemon, const struct bundle_store *bundle, FILE *out);
/* Prints this machine's metrics. A daemon that is down is a metric, and not a failure. */
int prometheus_report(void);
