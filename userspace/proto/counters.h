/*
 * Totals of audit records, as an object in which an absent member is 0: "sessions", "lost",
 * "monitored", "learned", "refusals" by layer and "requests" by outcome.
 */
#pragma once

#include "base/json.h"

void counters_add(json_t *counters, const json_t *record);
/* For an access record, what it counts as: "refusals", "monitored" or "learned". */
const char *counters_access_kind(const json_t *record);
