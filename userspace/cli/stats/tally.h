/* Counts the prompts and the accesses in audit records. A zeroed tally is empty. */
#pragma once

#include "model/record.h"

/* An approval that comes this soon was hardly read. */
#define TALLY_QUICK_SECONDS 2

struct tally_counts {
	uint64_t prompts;
	uint64_t outcomes[OUTCOME_COUNT];
	uint64_t quick;
	uint64_t refusals;
	uint64_t monitored;
	uint64_t learned;
};

/* A row is about a session, or about a class and a rule. */
struct tally_row {
	struct session_name session;
	uid_t uid;
	enum access_class class;
	struct cause cause;
	struct tally_counts counts;
	size_t arrival;
};

struct tally_rows {
	VEC(struct tally_row) list;
	json_t *index; /* It gives the place in the list for each key. */
};

struct tally {
	struct tally_counts total;
	struct tally_rows sessions;
	struct tally_rows rules;     /* These have asked. */
	struct tally_rows monitored; /* These would have refused. */
	json_t *requests; /* It says for each request whether its end has been counted. */
	double quick_share, prompts_per_session; /* tally_rank() sets these. */
};

/* Takes any record, in any order. A request that comes twice counts once. */
void tally_add(struct tally *tally, const struct record *record);
/* Puts the rows with the highest counts first. No record can be added afterwards. */
void tally_rank(struct tally *tally);
/* Returns what "stats --json" prints. */
json_t *tally_to_json(const struct tally *tally);
void tally_clear(struct tally *tally);
