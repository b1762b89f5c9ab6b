/* Totals of audit records. */
#pragma once

#include "model/record.h"

struct counters {
	uint64_t since;
	uint64_t sessions;
	uint64_t lost;
	uint64_t monitored;
	uint64_t learned;
	uint64_t refusals[CAUSE_LAYERS];
	uint64_t requests[OUTCOME_COUNT]; /* Only those that have ended count. */
	uint64_t journal_dropped;
};

extern const struct codec counters_codec;

void counters_add(struct counters *counters, const struct record *record);
