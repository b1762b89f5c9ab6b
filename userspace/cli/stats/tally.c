#include "cli/stats/tally.h"

#include "base/timestamp.h"

static const struct codec counts_codec = OBJECT_CODEC(tally_counts,
	{ "prompts", FIELD(tally_counts, prompts), &codec_u64, ALWAYS },
	{ "approved", FIELD(tally_counts, outcomes[OUTCOME_APPROVED]), &codec_u64, ALWAYS },
	{ "denied", FIELD(tally_counts, outcomes[OUTCOME_DENIED]), &codec_u64, ALWAYS },
	{ "expired", FIELD(tally_counts, outcomes[OUTCOME_EXPIRED]), &codec_u64, ALWAYS },
	{ "cancelled", FIELD(tally_counts, outcomes[OUTCOME_CANCELLED]), &codec_u64, ALWAYS },
	{ "quick", FIELD(tally_counts, quick), &codec_u64, ALWAYS },
	{ "refusals", FIELD(tally_counts, refusals), &codec_u64, ALWAYS },
	{ "monitored", FIELD(tally_counts, monitored), &codec_u64, ALWAYS },
	{ "learned", FIELD(tally_counts, learned), &codec_u64, ALWAYS },
);
static const struct codec session_row_codec =
	OBJECT_CODEC(tally_row,
	{ "session", FIELD(tally_row, session.id), &codec_text, ALWAYS },
	{ "name", FIELD(tally_row, session.name), &codec_text, OPTIONAL },
	{ "uid", FIELD(tally_row, uid), &codec_u32, ALWAYS },
	{ NULL, FIELD(tally_row, counts), &counts_codec, ALWAYS },
);
static const struct codec rule_row_codec = OBJECT_CODEC(tally_row,
	{ "class", FIELD(tally_row, class), &access_class_codec, ALWAYS },
	{ "rule", FIELD(tally_row, cause.rule), &codec_text, ALWAYS },
	{ "source", FIELD(tally_row, cause.source), &codec_text, ALWAYS },
	{ NULL, FIELD(tally_row, counts), &counts_codec, ALWAYS },
);
static const struct codec session_rows_codec = LIST_CODEC(session_row_codec);
static const struct codec rule_rows_codec = LIST_CODEC(rule_row_codec);
static const struct codec tally_codec = OBJECT_CODEC(tally,
	{ "sessions", FIELD(tally, sessions.list), &session_rows_codec, ALWAYS },
	{ "rules", FIELD(tally, rules.list), &rule_rows_codec, ALWAYS },
	{ "monitored_rules", FIELD(tally, monitored.list), &rule_rows_codec, ALWAYS },
);

static void counts_add(struct tally_counts *counts, const struct tally_counts *more)
{
	counts->prompts += more->prompts;
	for (size_t i = 0; i < OUTCOME_COUNT; i++)
		counts->outcomes[i] += more->outcomes[i];
	counts->quick += more->quick;
	counts->refusals += more->refusals;
	counts->monitored += more->monitored;
	counts->learned += more->learned;
}

/* Takes the key over, and adds the row's counts to those of the row that has it. */
static void rows_add(struct tally_rows *rows, char *key, const struct codec *codec,
		     struct tally_row row)
{
	const json_t *place = json_object_get(rows->index, key);

	if (place) {
		counts_add(&rows->list.at[json_integer_value(place)].counts, &row.counts);
	} else {
		row.arrival = rows->list.count;
		rows->index = rows->index ?: json_object();
		json_object_set_new_nocheck(rows->index, key,
					    json_integer((json_int_t)row.arrival));
		vec_reserve(&rows->list, 1);
		codec_copy(codec, &row, &rows->list.at[rows->list.count++]);
	}
	free(key);
}

static void add_to_rule(struct tally_rows *rows, const struct access *access,
			const struct cause *cause, const struct tally_counts *counts)
{
	rows_add(rows,
		 xasprintf("%d %zu %s%s", access->class, strlen(cause->rule), cause->rule,
			   cause->source),
		 &rule_row_codec,
		 (struct tally_row){ .class = access->class,
				     .cause = { .rule = cause->rule, .source = cause->source },
				     .counts = *counts });
}

/* Rotation or --since may have taken the first record, so either one counts as the prompt. */
static void count_request(struct tally *tally, const struct record *record,
			  struct tally_counts *ret)
{
	const struct request *request = &record->request;
	_cleanup_free_ char *key = xasprintf("%s %" PRIu64, record->session.self.id, request->id);
	const json_t *ended = json_object_get(tally->requests, key);

	if (json_is_true(ended))
		return;
	ret->prompts = !ended;
	ret->outcomes[request->outcome] = 1;
	ret->quick = request->outcome == OUTCOME_APPROVED && request->ending == ENDING_ANSWER &&
		     request->waited <= TALLY_QUICK_SECONDS * USEC_PER_SEC;
	tally->requests = tally->requests ?: json_object();
	json_object_set_new_nocheck(tally->requests, key, json_boolean(request->outcome));
	add_to_rule(&tally->rules, &request->access, &request->cause, ret);
}

void tally_add(struct tally *tally, const struct record *record)
{
	const struct identity *session = &record->session;
	struct tally_counts counts = { 0 };

	if (record->event == RECORD_REQUEST)
		count_request(tally, record, &counts);
	else if (record_is_refusal(record))
		counts.refusals = record->count;
	else if (record->event == RECORD_ACCESS && record->refusal.reason == REASON_MONITOR)
		counts.monitored = record->count;
	else if (record->event == RECORD_ACCESS)
		counts.learned = record->count;
	if (counts.monitored)
		add_to_rule(&tally->monitored, &record->refusal.access, &record->refusal.cause,
			    &counts);
	counts_add(&tally->total, &counts);
	/* A program that may run only in a session is refused outside all of them. */
	if (!streq(session->self.id, SESSION_NONE))
		rows_add(&tally->sessions,
			 xasprintf("%s %u %s", session->self.id, session->uid,
				   session->self.name ?: ""),
			 &session_row_codec,
			 (struct tally_row){ session->self, session->uid, .counts = counts });
}

static int compare_rows(const void *first, const void *second, void *by_monitored)
{
	const struct tally_row *a = first, *b = second;
	uint64_t of_a = by_monitored ? a->counts.monitored : a->counts.prompts;
	uint64_t of_b = by_monitored ? b->counts.monitored : b->counts.prompts;

	return (of_a != of_b ? of_a < of_b : a->arrival > b->arrival) ? 1 : -1;
}

void tally_rank(struct tally *tally)
{
	struct tally_rows *all[] = { &tally->sessions, &tally->rules, &tally->monitored };
	double prompts = (double)tally->total.prompts;

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		if (all[i]->list.count)
			qsort_r(all[i]->list.at, all[i]->list.count, sizeof(struct tally_row),
				compare_rows, all[i] == &tally->monitored ? tally : NULL);
	if (tally->total.prompts)
		tally->quick_share = (double)tally->total.quick / prompts;
	if (tally->sessions.list.count)
		tally->prompts_per_session = prompts / (double)tally->sessions.list.count;
}

json_t *tally_to_json(const struct tally *tally)
{
	json_t *json = codec_encode(&counts_codec, &tally->total);

	json_object_set_new(json, "quick_share", json_real(tally->quick_share));
	json_object_set_new(json, "prompts_per_session", json_real(tally->prompts_per_session));
	codec_encode_into(&tally_codec, tally, json);
	return json;
}

void tally_clear(struct tally *tally)
{
	json_decref(tally->sessions.index);
	json_decref(tally->rules.index);
	json_decref(tally->monitored.index);
	json_decref(tally->requests);
	codec_clear(&tally_codec, tally);
}
