#include "cli/stats/tally.h"

#include "proto/counters.h"
#include "proto/wire.h"
#include "rules/policy.h"

static const char *const outcomes[] = { "approved", "denied", "expired", "cancelled" };
static const char *const accesses[] = { "refusals", "monitored", "learned" };
static const char *const session_members[] = { "session", "name", "uid", NULL };
static const char *const rule_members[] = { "class", "rule", "source", NULL };

static json_int_t count_of(const json_t *row, const char *counter)
{
	return json_integer_value(json_object_get(row, counter));
}

static void count_up(json_t *row, const char *counter, json_int_t more)
{
	json_object_set_new(row, counter, json_integer(count_of(row, counter) + more));
}

/* Adds one row's counters to another's. NULL has them all at 0. */
static void add_counters(json_t *row, const json_t *other)
{
	count_up(row, "prompts", count_of(other, "prompts"));
	for (size_t i = 0; i < ARRAY_SIZE(outcomes); i++)
		count_up(row, outcomes[i], count_of(other, outcomes[i]));
	count_up(row, "quick", count_of(other, "quick"));
	for (size_t i = 0; i < ARRAY_SIZE(accesses); i++)
		count_up(row, accesses[i], count_of(other, accesses[i]));
}

/* The row for those members of a record, which is added if it is new. */
static json_t *find_row(json_t **rows, const json_t *record, const char *const *members)
{
	json_auto_t *row = json_object();
	_cleanup_free_ char *key = NULL;

	for (; *members; members++)
		json_object_set(row, *members, json_object_get(record, *members));
	key = json_line(row);
	*rows = *rows ?: json_object();
	if (!json_object_get(*rows, key)) {
		add_counters(row, NULL);
		json_object_set(*rows, key, row);
	}
	return json_object_get(*rows, key);
}

static bool is_quick(const json_t *end)
{
	const json_t *waited = json_object_get(end, "waited");

	return streq(json_member_text(end, "outcome"), "approved") &&
	       streq(json_member_text(end, "reason") ?: "", "answer") && json_is_number(waited) &&
	       json_number_value(waited) <= TALLY_QUICK_SECONDS;
}

/* Rotation or --since may have taken the first record, so either one counts as the prompt. */
static json_t *count_request(struct tally *tally, const json_t *record)
{
	const char *outcome = json_member_text(record, "outcome");
	json_auto_t *identity = json_pack("[O?, O?]", json_object_get(record, "session"),
					  json_object_get(record, "request"));
	_cleanup_free_ char *key = json_line(identity);
	const json_t *ended = json_object_get(tally->requests, key);
	json_t *counts = json_pack("{s:i}", "prompts", !ended);

	if (json_is_true(ended))
		return counts;
	if (outcome && name_index(outcomes, outcome) >= 0) {
		count_up(counts, outcome, 1);
		count_up(counts, "quick", is_quick(record));
	}
	tally->requests = tally->requests ?: json_object();
	json_object_set_new(tally->requests, key, json_boolean(outcome));
	return counts;
}

static void count_access(struct tally *tally, const json_t *record)
{
	const char *kind = counters_access_kind(record);
	json_int_t count = count_of(record, "count");

	tally->totals = tally->totals ?: json_object();
	count_up(tally->totals, kind, count);
	/* A required program is refused outside any session. */
	if (!streq(json_member_text(record, "session") ?: SESSION_NONE, SESSION_NONE))
		count_up(find_row(&tally->sessions, record, session_members), kind, count);
	if (streq(kind, "monitored"))
		count_up(find_row(&tally->monitored, record, rule_members), kind, count);
}

void tally_add(struct tally *tally, const json_t *record)
{
	const char *event = json_member_text(record, "event") ?: "";
	json_auto_t *counts = NULL;
	json_t *session;

	if (streq(event, "access")) {
		count_access(tally, record);
		return;
	}
	if (!json_member_text(record, "session"))
		return;
	session = find_row(&tally->sessions, record, session_members);
	if (!streq(event, "request"))
		return;
	counts = count_request(tally, record);
	add_counters(session, counts);
	add_counters(find_row(&tally->rules, record, rule_members), counts);
}

struct ranked {
	json_t *row;
	json_int_t count;
	size_t arrival;
};

static int compare_ranked(const void *first, const void *second)
{
	const struct ranked *a = first, *b = second;
	json_int_t more = b->count - a->count;

	if (more)
		return more > 0 ? 1 : -1;
	return a->arrival > b->arrival ? 1 : -1;
}

/* Those with the highest counter come first. */
static json_t *rank(json_t *rows, const char *counter)
{
	VEC(struct ranked) order = { 0 };
	json_t *list = json_array(), *row;
	const char *key;

	json_object_foreach(rows, key, row)
		vec_push(&order, (struct ranked){ row, count_of(row, counter), order.count });
	if (order.count)
		qsort(order.at, order.count, sizeof(*order.at), compare_ranked);
	vec_foreach(ranked, &order)
		json_array_append(list, ranked->row);
	vec_clear(&order);
	return list;
}

static json_t *ratio(json_int_t part, json_int_t whole)
{
	return json_real(whole ? (double)part / (double)whole : 0);
}

json_t *tally_report(const struct tally *tally)
{
	json_t *report = json_object(), *sessions = rank(tally->sessions, "prompts"), *row;
	json_int_t prompts;
	size_t i;

	add_counters(report, NULL);
	json_array_foreach(sessions, i, row)
		add_counters(report, row);
	if (tally->totals)
		json_object_update(report, tally->totals);
	prompts = count_of(report, "prompts");
	json_object_set_new(report, "quick_share", ratio(count_of(report, "quick"), prompts));
	json_object_set_new(report, "prompts_per_session",
			    ratio(prompts, (json_int_t)json_array_size(sessions)));
	json_object_set_new(report, "sessions", sessions);
	json_object_set_new(report, "rules", rank(tally->rules, "prompts"));
	json_object_set_new(report, "monitored_rules", rank(tally->monitored, "monitored"));
	return report;
}

void tally_clear(struct tally *tally)
{
	json_decref(tally->sessions);
	json_decref(tally->rules);
	json_decref(tally->requests);
	json_decref(tally->monitored);
	json_decref(tally->totals);
	*tally = (struct tally){ 0 };
}
