/* What a relay reports of HTTP requests, and what it asks about them. */
#include "daemon/ask/relayed.h"
#include "daemon/rig/rig.h"
#include "explain/prompt.h"
#include "explain/record.h"
#include "explain/refusal.h"

static struct call post(enum method method, const char *path, bool is_allowed, enum reason reason)
{
	return (struct call){ method, "a",
			      .relayed = { "GH_TOKEN", "POST", "api.test", 443, (char *)path,
					   .is_allowed = is_allowed, .reason = reason } };
}

static void report(const char *path, bool is_allowed)
{
	assert_int_equal(rig_call(ALICE, post(METHOD_RELAYED, path, is_allowed, REASON_DEFAULT)),
			 0);
}

/* Returns the id of the request, or 0 if the reply has come at once. */
static uint64_t ask_from(const struct session *sender, const char *path)
{
	struct call call = post(METHOD_RELAY_ASK, path, false, REASON_POLICY);

	call.relayed.cgroup = sender ? sender->entry.id : 0;
	call.relayed.rule = "POST /**";
	call.relayed.source = "policy.yaml:4";
	assert_int_equal(rig_call(ALICE, call), 0);
	return rig.awaited;
}

static uint64_t ask(const char *path)
{
	return ask_from(NULL, path);
}

static int answer(uint64_t id, enum scope scope)
{
	return rig_call(ALICE, (struct call){ METHOD_ANSWER, .answer = { id, scope != SCOPE_NONE,
									 .scope = scope } });
}

static size_t count_pending(void)
{
	assert_int_equal(rig_call(ALICE, (struct call){ .method = METHOD_REQUESTS }), 0);
	return rig.reply.requests.count;
}

static void assert_refused(enum reason reason)
{
	assert_false(rig.reply.relayed.is_allowed);
	assert_int_equal(rig.reply.relayed.reason, reason);
}

static void assert_has(char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("'%s' lacks '%s'", text, part);
	free(text);
}

static void end_session(void)
{
	assert_int_equal(rig_call(ALICE, (struct call){ METHOD_KILL, .session = "a" }), 0);
	rig_until(!rig_find("a"));
}

static void test_a_record_has_no_query_and_no_secret(void **state)
{
	rig_open(ALICE, NULL, "a");
	report("/repos/ghp_0123456789abcdefghij/a b?key=hunter2", true);
	assert_int_equal(rig_log(RECORD_RELAYED), 1);
	assert_string_equal(rig.log.at[0].relayed.target,
			    "POST api.test:443/repos/[redacted]/a%20b");
	assert_has(record_text(rig.log.at), "/a%20b with GH_TOKEN");
	assert_int_equal(rig_log(RECORD_ACCESS), 0);
}

static void test_a_refusal_reaches_the_hook_with_a_remedy(void **state)
{
	struct session *session = rig_open(ALICE, NULL, "a");
	_cleanup_(remedy_clear) struct remedy remedy = { 0 };
	const struct record *told;

	for (int call = 0; call < 2; call++) {
		report("/pulls", false);
		report("/pulls", false);
		assert_int_equal(rig_call_inside(session, (struct call){ METHOD_TOOL,
									 .tool.phase = TOOL_END }),
				 0);
		assert_int_equal(rig.reply.tool_news.refusals.count, 1);
		told = rig.reply.tool_news.refusals.at;
		assert_int_equal(told->count, 2);
	}
	refusal_find_remedy(&told->refusal, &(struct layers){ 0 }, "a", "/tmp", &remedy);
	assert_string_equal(
		remedy.advice,
		"add 'POST /pulls' to 'allow' of the credential GH_TOKEN, and launch anew");
	assert_false(refusal_lacked_rule(&told->refusal));
}

static void test_a_fault_names_its_cause(void **state)
{
	rig_open(ALICE, NULL, "a");
	assert_int_equal(rig_call(ALICE, (struct call){ METHOD_RELAYED, "a",
							.relayed = { "KEY", NULL, "::1", 443,
								     .reason = REASON_FAULT,
								     .why = "unknown issuer" } }),
			 0);
	assert_int_equal(rig_log(RECORD_ACCESS), 1);
	assert_has(record_text(rig.log.at),
		   "refused [::1]:443 with KEY: fault (built-in): unknown issuer");
}

static void test_a_loop_is_counted_and_hides_nothing(void **state)
{
	uint64_t counts[2] = { 0 };

	rig_open(ALICE, NULL, "a");
	for (int i = 0; i < 2 * RELAYED_BURST; i++)
		report("/poll", true);
	report("/other", true);
	end_session();
	assert_in_range(rig_log(RECORD_RELAYED), 3, 15);
	vec_foreach(record, &rig.log)
		counts[streq(record->relayed.target, "POST api.test:443/other")] += record->count;
	assert_int_equal(counts[false], 2 * RELAYED_BURST);
	assert_int_equal(counts[true], 1);
}

static void test_a_flood_is_bounded_and_spares_refusals(void **state)
{
	struct session *session = rig_open(ALICE, NULL, "a");
	uint64_t total = 0;

	/* Little is left of the budget. */
	report("/first", true);
	audit_of(&rig.daemon->audit, session)->relayed.spent[BUDGET_CHANGES] +=
		(RELAYED_BURST - 10) * 500000ULL;
	for (int i = 1; i < 1000; i++) {
		_cleanup_free_ char *path = xasprintf("/%d", i);

		report(path, true);
	}
	report("/refused", false);
	end_session();
	assert_in_range(rig_log(RECORD_RELAYED), 10, 150);
	vec_foreach(record, &rig.log)
		total += record->count;
	assert_int_equal(total, 1000);
	assert_int_equal(rig_log(RECORD_ACCESS), 1);
}

static void test_only_the_owner_calls_and_from_outside(void **state)
{
	struct session *session = rig_open(ALICE, NULL, "a");

	rig_open(ALICE, session, "inner");
	for (enum method method = METHOD_RELAYED; method <= METHOD_RELAY_ASK; method++) {
		struct call call = post(method, "/x", true, REASON_POLICY);

		assert_int_equal(rig_call(BOB, call), -ESRCH);
		assert_int_equal(rig_call(0, call), -EPERM);
		assert_int_equal(rig_call_inside(session, call), -EPERM);
		call.session = "inner";
		assert_int_equal(rig_call(ALICE, call), -EPERM);
		assert_int_equal(rig_call_inside(session, call), -EPERM);
	}
	assert_int_equal(rig_log(RECORD_RELAYED) + rig_log(RECORD_REQUEST), 0);
}

static void test_once_passes_one_http_request(void **state)
{
	uint64_t first;

	rig_open(ALICE, NULL, "a");
	first = ask("/pulls?draft=1");
	assert_int_not_equal(ask("/pulls"), first);
	assert_int_equal(count_pending(), 2);
	assert_true(rig.reply.requests.at[0].held);
	assert_has(prompt_for_notification(rig.reply.requests.at),
		   "POST api.test:443/pulls\nGrants: the use of GH_TOKEN");
	assert_int_equal(answer(first, SCOPE_ALWAYS), -EINVAL);
	assert_int_equal(answer(first, SCOPE_ONCE), 0);
	assert_int_equal(count_pending(), 1);
	assert_int_not_equal(ask("/pulls"), 0);
}

static void test_session_passes_that_method_and_path(void **state)
{
	struct session *session = rig_open(ALICE, NULL, "a");
	struct call other = post(METHOD_RELAY_ASK, "/pulls", false, REASON_POLICY);
	uint64_t first = ask("/pulls");

	ask("/pulls");
	assert_int_equal(answer(first, SCOPE_SESSION), 0);
	assert_int_equal(count_pending(), 0);
	assert_int_equal(ask("/pulls?page=2"), 0);
	assert_true(rig.reply.relayed.is_allowed);
	assert_int_not_equal(ask("/pulls/1"), 0);
	other.relayed.method = "DELETE";
	assert_int_equal(rig_call(ALICE, other), 0);
	assert_int_not_equal(rig.awaited, 0);
	assert_int_equal(session->grants.count + rig_log(RECORD_GRANT), 0);

	end_session();
	rig_open(ALICE, NULL, "a");
	assert_int_not_equal(ask("/pulls"), 0);
}

static void test_a_no_holds_in_nested_sessions(void **state)
{
	struct session *outer = rig_open(ALICE, NULL, "a");
	struct session *inner = rig_open(ALICE, outer, "inner");

	assert_int_equal(answer(ask("/x"), SCOPE_NONE), 0);
	assert_int_equal(ask_from(inner, "/x"), 0);
	assert_refused(REASON_DENIED);
	ask_from(inner, "/y");
	assert_int_equal(count_pending(), 1);
	assert_string_equal(rig.reply.requests.at[0].session.self.id, inner->id);
	assert_string_equal(rig.reply.requests.at[0].cause.layer_session, outer->id);
}

static void test_some_raise_no_request(void **state)
{
	struct session *session = rig_open(ALICE, NULL, "a");
	_cleanup_free_ char *long_path = xasprintf("/%0*d", RELAYED_PATH_MAX, 0);

	assert_int_equal(ask(long_path), 0);
	assert_refused(REASON_CANNOT_WAIT);
	for (int i = 0; i < REQUESTS_PER_SESSION; i++)
		assert_int_not_equal(ask("/x"), 0);
	assert_int_equal(ask("/x"), 0);
	assert_refused(REASON_TOO_MANY_REQUESTS);
	session->ask = ASK_NEVER;
	assert_int_equal(ask("/x"), 0);
	assert_refused(REASON_NO_APPROVER);
}

static void test_a_request_expires_or_is_withdrawn(void **state)
{
	struct session *session = rig_open(ALICE, NULL, "a");

	requests_withdraw_relayed(&rig.daemon->requests, ask("/x"));
	session->ask_timeout = 1000;
	ask("/x");
	rig_until(rig_log(RECORD_REQUEST) == 4);
	assert_int_equal(rig.log.at[1].request.ending, ENDING_CALLER_GONE);
	assert_int_equal(rig.log.at[3].request.ending, ENDING_TIMEOUT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(test_a_record_has_no_query_and_no_secret),
		RIG_TEST(test_a_refusal_reaches_the_hook_with_a_remedy),
		RIG_TEST(test_a_fault_names_its_cause),
		RIG_TEST(test_a_loop_is_counted_and_hides_nothing),
		RIG_TEST(test_a_flood_is_bounded_and_spares_refusals),
		RIG_TEST(test_only_the_owner_calls_and_from_outside),
		RIG_TEST(test_once_passes_one_http_request),
		RIG_TEST(test_session_passes_that_method_and_path),
		RIG_TEST(test_a_no_holds_in_nested_sessions),
		RIG_TEST(test_some_raise_no_request),
		RIG_TEST(test_a_request_expires_or_is_withdrawn),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
