/* Records as structs: what is read is written again unchanged, and what is malformed is refused. */
#include "model/counters.h"
#include "support/rows.h"

/* In these texts ' stands for ". */
#define HEAD(event)                                                           \
	"{'v':1,'time':'2026-01-31T12:00:00.000001Z','seq':7,'event':'" event \
	"','session':'s','uid':1000"
#define CAUSE "'layer':'own','rule':'r','source':'p:1'"
#define ACCESS "'pid':7,'exe':'/x','class':'read','op':'open','target':'/a\\\\xff'"

static json_t *parse(const char *text)
{
	_cleanup_free_ char *line = xstrdup(text);
	json_t *json;

	for (char *quote = line; (quote = strchr(quote, '\''));)
		*quote = '"';
	json = json_loads(line, 0, NULL);
	assert_non_null(json);
	return json;
}

static const struct row {
	const char *name, *text;
} whole[] = {
	{ "a start", HEAD("session-start") ",'name':'n','parents':[{'session':'p'}],'profile':'none','workspace':'/w','tmp':'/t','command':['a'],'lost':[],'limits':{'pids':3},'mode':'normal','defaults':{'read':'allow','write':'ask','exec':'deny','command':'allow','connect':'ask','listen':'deny'}}" },
	{ "an end", HEAD("session-end") ",'reason':'launcher-died'}" },
	{ "a refusal", HEAD("access") "," ACCESS ",'verdict':'deny','reason':'rule'," CAUSE ",'quiet':true,'count':2,'tool_use_ids':['a','b']}" },
	{ "a grant", HEAD("grant") ",'class':'write','target':'/a','source':'grant','lost':['x: y']}" },
	{ "a limit", HEAD("limit") ",'limit':'memory','value':8589934592,'count':1}" },
	{ "a loss", HEAD("lost") ",'count':3,'reason':'overflow'}" },
}, malformed[] = {
	{ "an event of a later release", HEAD("later") ",'more':1}" },
	{ "a reason of a later release", HEAD("access") "," ACCESS ",'reason':'later'}" },
	{ "a negative count", HEAD("lost") ",'count':-1}" },
	{ "a number for a text", HEAD("lookup") ",'target':1}" },
	{ "a text for a list", HEAD("session-start") ",'command':'a'}" },
	{ "an unknown key of a map", HEAD("session-start") ",'command':['a'],'limits':{'cpu':1}}" },
	{ "a pid beyond 32 bits", HEAD("access") ",'pid':4294967296}" },
};

static void test_round_trip(void **state)
{
	const struct row *row = *state;
	_cleanup_(record_clear) struct record record = { 0 }, copy = { 0 };
	json_auto_t *read = parse(row->text), *written = NULL;

	record_from_json(read, &record);
	codec_copy(&record_codec, &record, &copy);
	record_clear(&record);
	written = record_to_json(&copy);
	assert_true(json_equal(read, written));
}

static void test_what_cannot_be_read_keeps_its_head(void **state)
{
	const struct row *row = *state;
	_cleanup_(record_clear) struct record record = { 0 };
	json_auto_t *read = parse(row->text);

	record_from_json(read, &record);
	assert_int_equal(record.event, RECORD_UNKNOWN);
	assert_string_equal(record.unknown_event, json_member_text(read, "event"));
	assert_string_equal(record.session.self.id, "s");
	assert_int_equal(record.seq, 7);
}

static void test_counters(void **state)
{
	static const struct record records[] = {
		{ .event = RECORD_SESSION_START },
		{ .event = RECORD_LOST, .count = 2 },
		{ .event = RECORD_REQUEST },
		{ .event = RECORD_REQUEST, .request = { .outcome = OUTCOME_DENIED, .count = 9 } },
		{ .event = RECORD_ACCESS, .count = 3, .refusal.cause.layer = CAUSE_MANAGED },
		{ .event = RECORD_ACCESS,
		  .count = 4,
		  .refusal = { .verdict = VERDICT_ALLOW, .reason = REASON_MONITOR } },
		{ .event = RECORD_ACCESS,
		  .count = 5,
		  .refusal = { .verdict = VERDICT_ALLOW, .reason = REASON_LEARN } },
	};
	static const struct counters expected = { .sessions = 1,
						  .lost = 2,
						  .requests[OUTCOME_DENIED] = 1,
						  .refusals[CAUSE_MANAGED] = 3,
						  .monitored = 4,
						  .learned = 5 };
	struct counters counters = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(records); i++)
		counters_add(&counters, &records[i]);
	assert_memory_equal(&counters, &expected, sizeof(counters));
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_counters) };

	return rows_run(whole, test_round_trip) +
	       rows_run(malformed, test_what_cannot_be_read_keeps_its_head) +
	       cmocka_run_group_tests(tests, NULL, NULL);
}
