/* Completion of what only the daemon knows, against a stand-in for it. */
#include <poll.h>

#include "support/rows.h"
#include "support/standin.h"

#define SESSIONS "5f0c1a2b\tmake test\n91d3e07c\t$'a\\x0a:files'\nagent\tmake test\n"
#define TEST(name) cmocka_unit_test_setup_teardown(name, standin_setup, standin_teardown)

static const struct offer_case {
	const char *name, *words, *offers;
} offer_cases[] = {
	{ "a session", "kill ''", SESSIONS },
	{ "after an option", "kill --json a", SESSIONS },
	{ "after an option's value", "grant --for 5m ''", SESSIONS },
	{ "as an option's value", "log --session ''", SESSIONS },
	{ "after an equals sign", "why --session=a", SESSIONS },
	{ "only one session", "kill agent ''",
	  "--json\tPrint an object on success\n--help\tPrint this help\n" },
	{ "a request", "approve ''", "7\t/a\\x1b[2J\\x0ab\n" },
};

static void assert_offers(const char *words, const char *offers)
{
	_cleanup_free_ char *arguments = xasprintf("__complete %s", words);

	child_start(arguments, -1);
	assert_int_equal(child_wait(), 0);
	assert_string_equal(child.text.at ?: "", offers);
}

static void test_offers(void **state)
{
	const struct offer_case *row = *state;

	standin_setup(NULL);
	json_array_append_new(standin.sessions,
			      json_pack("{ss ss s[ss]}", "session", "5f0c1a2b", "name", "agent",
					"command", "make", "test"));
	json_array_append_new(standin.sessions, json_pack("{ss s[s]}", "session", "91d3e07c",
							  "command", "a\n:files"));
	standin_raise("7", "{\"target\": \"/a\\u001b[2J\\nb\"}");
	assert_offers(row->words, row->offers);
	standin_teardown(NULL);
}

static void test_no_daemon_is_no_error(void **state)
{
	standin_stop();
	assert_offers("kill ''", "");
}

/* The stand-in serves only while a function of its own waits, so here it stays silent. */
static void test_a_silent_daemon_is_given_up_on(void **state)
{
	child_start("__complete kill ''", -1);
	assert_int_equal(poll(&(struct pollfd){ .fd = child.output }, 1, 20000), 1);
	assert_int_equal(child_wait(), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_no_daemon_is_no_error),
		TEST(test_a_silent_daemon_is_given_up_on),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) + rows_run(offer_cases, test_offers);
}
