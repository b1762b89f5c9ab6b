#include "cli/stats/prometheus.h"
#include "support/rows.h"
#include "support/standin.h"

#define TEST(name) cmocka_unit_test_setup_teardown(name, standin_setup, standin_teardown)

static const struct row {
	const char *session;
	const char *request; /* NULL for the session's start */
	const char *rule;
	const char *outcome;
	const char *reason;
	double waited;
} records[] = {
	{ .session = "silent" },
	{ .session = "few" },
	{ "few", "1", .rule = "default" },
	{ "few", "1", "default", "denied", "answer", 0.5 },
	{ "few", "2", .rule = "default" },
	{ "many", "3", "a\033", "approved", "answer", 2 },
	{ "many", "4", .rule = "a\033" },
	{ "many", "4", "a\033", "approved", "answer", 2.001 },
	{ "many", "5", "a\033", "approved", "grant", 0.1 },
	{ "many", "6", "a\033", "expired", "timeout", 60 },
	{ "many", "7", "a\033", "cancelled", "restart", 1 },
	{ "many", "8", "default", "approved", "answer", 0.2 },
};

static void add_record(const struct row *record)
{
	const char *source = record->rule && *record->rule == 'a' ? "p.yaml:1" : record->rule;

	json_array_append_new(standin.log,
			      json_pack("{ss ss ss* ss ss* ss* ss* ss* sf}", "event",
					record->request ? "request" : "session-start", "session",
					record->session, "request", record->request, "class",
					"read", "rule", record->rule, "source", source, "outcome",
					record->outcome, "reason", record->reason, "waited",
					record->waited));
}

static const char *stats(const char *arguments)
{
	child_start(arguments, -1);
	assert_int_equal(child_wait(), 0);
	return child.text.at;
}

static void test_an_empty_log(void **state)
{
	assert_string_equal(stats("stats"), "Sessions: 0\nPrompts: 0 (0.0 a session)\n");
	assert_contains(stats("stats --json"),
			"\"sessions\":[],\"rules\":[],\"monitored_rules\":[]}\n");
}

static void test_each_request_counts_once(void **state)
{
	for (size_t i = 0; i < 2 * ARRAY_SIZE(records); i++)
		add_record(&records[i % ARRAY_SIZE(records)]);
	assert_string_equal(
		stats("stats"),
		"Sessions: 3\n"
		"Prompts: 8 (2.7 a session)\n"
		"Approved within 2 s: 2 (25% of prompts)\n"
		"\n"
		"PROMPTS  APPROVED  QUICK  DENIED  EXPIRED  CANCELLED  SESSION\n"
		"6        4         2      0       1        1          many\n"
		"2        0         0      1       0        0          few\n"
		"\n"
		"PROMPTS  APPROVED  QUICK  DENIED  EXPIRED  CANCELLED  RULE\n"
		"5        3         1      0       1        1          read: rule a\\x1b (p.yaml:1)\n"
		"3        1         1      1       0        0          read: the default\n");
	assert_contains(
		stats("stats --json"),
		"{\"prompts\":8,\"approved\":4,\"denied\":1,\"expired\":1,\"cancelled\":1,"
		"\"quick\":2,\"refusals\":0,\"monitored\":0,\"learned\":0,\"quick_share\":0.25,");
	assert_contains(child.text.at, "{\"session\":\"silent\",\"uid\":0,\"prompts\":0,");
}

static void test_a_long_ranking_says_what_it_leaves_out(void **state)
{
	for (int i = 0; i < 12; i++) {
		_cleanup_free_ char *name = xasprintf("a%d", i);

		add_record(&(struct row){ "s", name + 1, .rule = name });
	}
	assert_contains(stats("stats"), "rule a9 (p.yaml:1)\nand 2 more");
}

static void add_access(const char *session, const char *verdict, const char *reason,
		       const char *rule, int count)
{
	json_array_append_new(standin.log, json_pack("{ss ss* ss ss ss ss ss si}", "event",
						     "access", "session", session, "class", "read",
						     "verdict", verdict, "reason", reason, "rule",
						     rule, "source", "m.yaml:2", "count", count));
}

static void test_what_passed_is_no_refusal(void **state)
{
	add_access("s", "deny", "rule", "a", 3);
	add_access("outside", "deny", "rule", "a", 1);
	add_access("s", "allow", "monitor", "b", 1);
	add_access("s", "allow", "monitor", "c", 20);
	add_access("s", "allow", "monitor", "b", 4);
	add_access("s", "allow", "learn", "d", 7);
	assert_string_equal(stats("stats"), "Sessions: 1\n"
					    "Refusals: 4\n"
					    "Passed under monitor: 25\n"
					    "Passed under --learn: 7\n"
					    "Prompts: 0 (0.0 a session)\n"
					    "\n"
					    "MONITORED  RULE\n"
					    "20         read: rule c (m.yaml:2)\n"
					    "5          read: rule b (m.yaml:2)\n");
	assert_contains(stats("stats --json"), "\"refusals\":3,\"monitored\":25,\"learned\":7}]");
}

static void test_metrics(void **state)
{
	const struct status daemon = {
		.version = "1\"\n",
		.sessions = 2,
		.log_ok = true,
		.managed = { &(struct managed_status){ .in_force = true, .error = "e" }, 1, 1 },
		.counters = { .since = 86400500000, .refusals[CAUSE_MANAGED] = 9, .monitored = 4 },
	};
	const struct bundle_store bundle = {
		.installed = { .name = "n", .serial = 9007199254740991 },
		.attempt = { .time = 60000000, .result = RESULT_FAILED, .error = "e" },
	};
	static const char *const lines[] = {
		"\ncordon_up 1\n",
		"\ncordon_build_info{version=\"1\\\"\\n\"} 1\n",
		"\ncordon_start_time_seconds 86400\n",
		"# TYPE cordon_refusals_total counter\ncordon_refusals_total{layer=",
		"\ncordon_refusals_total{layer=\"managed\"} 9\n",
		"\ncordon_refusals_total{layer=\"own\"} 0\n",
		"\ncordon_monitored_total 4\n",
		"\ncordon_managed_files_enforced 1\n",
		"\ncordon_managed_files_invalid 1\n",
		"\ncordon_bundle_serial 9007199254740991\n",
		"\ncordon_bundle_last_attempt_time_seconds 60\n",
		"\ncordon_bundle_last_attempt_ok 0\n",
		"\ncordon_bundle_last_success_time_seconds 0\n",
	};
	_cleanup_free_ char *up = NULL, *down = NULL;
	size_t length;
	FILE *out = open_memstream(&up, &length);

	prometheus_print(&daemon, &bundle, out);
	fclose(out);
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		assert_contains(up, lines[i]);

	out = open_memstream(&down, &length);
	prometheus_print(NULL, &bundle, out);
	fclose(out);
	assert_contains(down, "\ncordon_up 0\n");
	assert_null(strstr(down, "_total"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_an_empty_log),
		TEST(test_each_request_counts_once),
		TEST(test_what_passed_is_no_refusal),
		cmocka_unit_test(test_metrics),
		TEST(test_a_long_ranking_says_what_it_leaves_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
