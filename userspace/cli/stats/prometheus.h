/* The state of this machine in Prometheus' text format. */
#pragma once

#include "base/json.h"

/* daemon is the reply to "status", and bundle what "bundle status" reports. Either may be NULL. */
void prometheus_print(const json_t *daemon, const json_t *bundle, FILE *out);
/* The same for this machine. A daemon that is down is a metric, and no failure. */
int prometheus_report(void);
