/* Counts the prompts and the accesses in audit records. A zeroed tally is empty. */
#pragma once

#include "base/json.h"

/* An approval that comes this soon was hardly read. */
#define TALLY_QUICK_SECONDS 2

struct tally {
	json_t *sessions;  /* rows of the report */
	json_t *rules;	   /* the same */
	json_t *requests;  /* by session and id: whether the end has been counted */
	json_t *monitored; /* rows for the rules that are only monitored */
	json_t *totals;	   /* of accesses */
};

/* Takes any record, in any order. A request that comes twice counts once. */
void tally_add(struct tally *tally, const json_t *record);
/* What "stats --json" prints (docs/requests.md). The caller releases it. */
json_t *tally_report(const struct tally *tally);
void tally_clear(struct tally *tally);
