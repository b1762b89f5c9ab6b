/* requests, approve, deny and watch --json, against a stand-in for the daemon. */
#include <sys/ioctl.h>

#include "base/io.h"
#include "support/playground.h"
#include "support/rows.h"
#include "support/standin.h"

#define GRANTS "../.config/cordon/grants.yaml"
#define TEST(name) cmocka_unit_test_setup_teardown(name, standin_setup, standin_teardown)

static void run(const char *arguments, int status, const char *output)
{
	child_start(arguments, -1);
	assert_int_equal(child_wait(), status);
	assert_contains(child.text.at, output);
}

static void test_requests_lists_escaped_rows(void **state)
{
	standin_raise("7", "{\"target\": \"/a\\u001b[2J\\nb\"}");
	run("requests", 0, "  cat      read /a\\x1b[2J\\x0ab\n");
	assert_contains(child.text.at, "\n7   5f0c1a2b/agent  ");
	run("requests --json", 0, "{\"id\":\"7\",\"session\":\"5f0c1a2b\"");
}

static void test_a_late_answer_names_the_outcome(void **state)
{
	standin_raise("1", NULL);
	standin_raise("2", NULL);
	run("deny 1 --json", 0, "\"outcome\":\"denied\"");
	run("approve 1", 1, "request 1 has already ended: denied");
	standin_end("2", "expired", "timeout");
	run("approve 2 --scope always", 1, "expired, as nobody answered in time");
	assert_int_equal(access(GRANTS, F_OK), -1);
	run("deny 3", 1, "you have no request 3");
}

static void test_a_scope_must_be_offered(void **state)
{
	standin_raise("1", "{\"scopes\": [\"session\", \"always\"], \"uid\": 54321}");
	run("approve 1 --scope directory", 1, "use one of its scopes: session\n");
	run("approve 1 --scope always", 1, "with the scope 'always'");
	assert_int_equal(json_array_size(standin.answers), 0);
	run("approve 1 --scope session --json", 0, "\"via\":\"approve\"");
}

static void test_a_broken_grants_file_is_kept(void **state)
{
	_cleanup_(buf_clear) struct buf text = { 0 };

	standin_stop();
	playground_reset("mkdir -p ~/.config/cordon; echo '[' >" GRANTS);
	standin_start();
	standin_raise("1", NULL);
	run("approve 1 --scope always", 1, "request 1 still waits");
	assert_int_equal(io_read_file(AT_FDCWD, GRANTS, 100, &text), 0);
	assert_string_equal(text.at, "[\n");
}

static void test_a_failure_to_save_is_reported(void **state)
{
	assert_int_equal(symlink("absent/absent", "../.config"), 0);
	standin_raise("1", NULL);
	run("approve 1 --scope always", 1,
	    "request 1 is approved for the session, but its grant was not saved");
}

static void test_json_streams_and_answers(void **state)
{
	standin_raise("1", NULL);
	child_start("watch --json", -1);
	child_expect("{\"event\":\"request\",\"id\":\"1\"");
	child_type("{\"id\": \"1\", \"answer\": \"app");
	standin_raise("2", NULL);
	child_expect("{\"event\":\"request\",\"id\":\"2\"");
	child_type("rove\", \"scope\": \"once\"}\r\n\n{\"id\": 1, \"answer\": \"deny\"}\n");
	child_expect("\"outcome\":\"approved\",\"reason\":\"answer\",");
	child_expect("\"scope\":\"once\"");

	/* The last line needs no newline, and the watch outlasts its input. */
	child_type("{\"id\": \"2\", \"answer\": \"deny\"}");
	closep(&child.input);
	child_expect("\"outcome\":\"denied\"");
	standin_raise("3", NULL);
	child_expect("{\"event\":\"request\",\"id\":\"3\"");
	standin_end("3", "expired", "timeout");
	child_expect("{\"event\":\"outcome\",\"id\":\"3\"");
	assert_null(strstr(child.text.at, "error"));

	closep(&child.output);
	assert_int_equal(child_wait(), 0);
	standin_await_watchers(0);
}

static void test_json_refuses_bad_lines(void **state)
{
	static const char *const lines[][2] = {
		{ "yes", "standard input:1: error: not a JSON object" },
		{ "{\"id\":\"1\",\"answer\":\"deny\",\"answer\":\"approve\"}",
		  "not a JSON object" },
		{ "{\"answer\":\"approve\"}", "\"id\" must be" },
		{ "{\"id\":\"1\",\"answer\":true}", "{\"event\":\"error\",\"request\":\"1\"" },
		{ "{\"id\":\"1\",\"answer\":\"approve\",\"scope\":\"ever\"}", "\"scope\" must be" },
		{ "{\"id\":\"1\",\"answer\":\"approve\",\"scope\":1}", "\"scope\" must be" },
		{ "{\"id\":\"1\",\"answer\":\"approve\",\"scop\":\"once\"}", "not \"scop\"" },
	};
	_cleanup_free_ char *padded =
		xasprintf("{\"id\":\"1\",\"answer\":\"approve\"}%70000s\n", "");

	standin_raise("1", NULL);
	child_start("watch --json", -1);
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		child_type(lines[i][0]);
		child_type("\n");
		child_expect(lines[i][1]);
	}
	child_type(padded);
	child_expect("the line is too long");
	assert_int_equal(json_array_size(standin.answers), 0);
	child_type("{\"id\":\"1\",\"answer\":\"approve\"}\n");
	child_expect("\"scope\":\"session\"");
}

static void test_json_outlasts_the_daemon(void **state)
{
	standin_raise("1", NULL);
	child_start("watch --json", -1);
	child_expect("\"id\":\"1\"");
	standin_stop();
	child_expect("{\"event\":\"withdrawn\",\"id\":\"1\"");
	standin_start();
	standin_raise("2", NULL);
	child_expect("{\"event\":\"request\",\"id\":\"2\"");
}

static void test_a_signal_ends_a_watch_that_nobody_reads(void **state)
{
	_cleanup_free_ char *members = xasprintf("{\"why\": \"%20000s\"}", "");
	int queued = 0;

	child_start("watch --json", -1);
	child_expect("watching");
	assert_int_equal(fcntl(child.output, F_SETPIPE_SZ, 4096), 4096);
	standin_raise("1", members);
	while (ioctl(child.output, FIONREAD, &queued) == 0 && !queued)
		usleep(1000);
	kill(child.pid, SIGTERM);
	queued = TAKE_FD(child.output);
	assert_int_equal(child_wait(), -SIGTERM);
	close(queued);
}

static const struct always_case {
	const char *name;
	const char *class;
	const char *target;
	const char *passes;  /* in the next session */
	const char *asks;    /* still */
	const char *refusal; /* instead of those two */
} always_cases[] = {
	{ "a file", "read", "/srv/n/a", "read /srv/n/a", .asks = "read /srv/n/b" },
	{ "a write that needs read", "write", "/srv/n/a", "write /srv/n/a",
	  .asks = "write /srv/n/b" },
	{ "wildcards in a name", "read", "/srv/n/*", "read /srv/n/*", .asks = "read /srv/n/b" },
	{ "a variable in a name", "read", "/srv/n/${X:-b}", "read /srv/n/${X:-b}",
	  .asks = "read /srv/n/b" },
	{ "YAML in a name", "read", "/srv/n/a\"\n- /srv", "read /srv/n/a\"\n- /srv",
	  .asks = "read /srv/b" },
	{ "a host", "connect", "a.test:443", "connect a.test:443",
	  .asks = "connect a.test:443/udp" },
	{ "UDP", "connect", "[2001:db8::1]:9/udp", "connect [2001:db8::1]:9/udp",
	  .asks = "connect [2001:db8::1]:9" },
	{ "a socket", "connect", "unix:/srv/n/s?", "connect unix:/srv/n/s?",
	  .asks = "connect unix:/srv/n/s1" },
	{ "a command", "command", "/usr/bin/git push origin '*'", "command git push origin '*'",
	  .asks = "command git push origin main" },
	{ "a wildcard as a host", "connect", "*.a.test:443", .refusal = "no rule can name" },
	{ "a hidden path", "read", "(device 8:1)/a", .refusal = "no rule can name" },
	{ "a hidden socket", "connect", "unix:.../s", .refusal = "no rule can name" },
	{ "a system directory", "write", "/etc", .refusal = "too broad" },
	{ "a secret", "command", "git push '[redacted]'", .refusal = "secret" },
	{ "a command that was cut short", "command", "git push ...", .refusal = "too long" },
};

static void check_next_session(const struct always_case *row)
{
	static const char policy[] = "read: {ask: [/srv]}\nwrite: {ask: [/srv]}\n"
				     "command: {ask: [git push]}\n";
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_(plan_clear) struct plan plan = { 0 };

	assert_int_equal(playground_load(policy, &plan, &diag), 0);
	assert_int_equal(playground_judge(&plan, row->passes), VERDICT_ALLOW);
	assert_int_equal(playground_judge(&plan, row->asks), VERDICT_ASK);
}

static void test_always(void **state)
{
	const struct always_case *row = *state;
	json_t *request;

	standin_setup(NULL);
	request = standin_raise("1", NULL);
	json_object_update_new(request, json_pack("{ss so s[s s*]}", "class", row->class, "target",
						  json_bytes(row->target), "grants", row->class,
						  streq(row->class, "write") ? "read" : NULL));
	run("approve 1 --scope always", !!row->refusal, row->refusal ?: "");
	assert_int_equal(json_array_size(standin.answers), !row->refusal);
	if (row->refusal) {
		assert_contains(child.text.at, "request 1 still waits");
		assert_int_equal(access(GRANTS, F_OK), -1);
	} else {
		check_next_session(row);
	}
	standin_teardown(NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_requests_lists_escaped_rows),
		TEST(test_a_late_answer_names_the_outcome),
		TEST(test_a_scope_must_be_offered),
		TEST(test_a_broken_grants_file_is_kept),
		TEST(test_a_failure_to_save_is_reported),
		TEST(test_json_streams_and_answers),
		TEST(test_json_refuses_bad_lines),
		TEST(test_json_outlasts_the_daemon),
		TEST(test_a_signal_ends_a_watch_that_nobody_reads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) + rows_run(always_cases, test_always);
}
