#include "model/counters.h"

static const struct codec by_layer_codec =
	MAP_CODEC(uint64_t, codec_u64, cause_layer_names, CAUSE_LAYERS, OPTIONAL);
static const struct codec by_outcome_codec =
	MAP_CODEC(uint64_t, codec_u64, outcome_names, OUTCOME_COUNT, OPTIONAL);

const struct codec counters_codec = OBJECT_CODEC(counters,
	{ "since", FIELD(counters, since), &codec_time, ALWAYS },
	{ "sessions", FIELD(counters, sessions), &codec_u64, ALWAYS },
	{ "lost", FIELD(counters, lost), &codec_u64, ALWAYS },
	{ "monitored", FIELD(counters, monitored), &codec_u64, ALWAYS },
	{ "learned", FIELD(counters, learned), &codec_u64, ALWAYS },
	{ "refusals", FIELD(counters, refusals), &by_layer_codec, ALWAYS },
	{ "requests", FIELD(counters, requests), &by_outcome_codec, ALWAYS },
	{ "journal_dropped", FIELD(counters, journal_dropped), &codec_u64, ALWAYS },
);

void counters_add(struct counters *counters, const struct record *record)
{
	if (record->event == RECORD_SESSION_START)
		counters->sessions++;
	else if (record->event == RECORD_LOST)
		counters->lost += record->count;
	else if (record->event == RECORD_REQUEST && record->request.outcome)
		counters->requests[record->request.outcome]++;
	else if (record_is_refusal(record))
		counters->refusals[record->refusal.cause.layer] += record->count;
	else if (record->event == RECORD_ACCESS && record->refusal.reason == REASON_MONITOR)
		counters->monitored += record->count;
	else if (record->event == RECORD_ACCESS)
		counters->learned += record->count;
}
