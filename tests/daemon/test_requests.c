/* Requests, from a thread's ask to what that thread finds when it is thawed. */
#include "daemon/rig/rig.h"

static size_t count_pending(uid_t uid)
{
	assert_int_equal(rig_call(uid, (struct call){ .method = METHOD_REQUESTS }), 0);
	return rig.reply.requests.count;
}

static int answer_oldest(uid_t uid, enum scope scope)
{
	assert_true(count_pending(0) > 0);
	return rig_call(uid, (struct call){ METHOD_ANSWER,
					    .answer = { rig.reply.requests.at[0].id,
							scope != SCOPE_NONE, .scope = scope } });
}

static void assert_ending(enum outcome outcome, enum ending ending)
{
	rig_until(rig_log(RECORD_REQUEST) == 2);
	rig_settle();
	assert_int_equal(rig.log.at[1].request.outcome, outcome);
	assert_int_equal(rig.log.at[1].request.ending, ending);
}

static void test_once_passes_the_call_and_grants_nothing(void **state)
{
	struct session *session = rig_open(ALICE, NULL, "a");
	struct answer_key key = rig_ask(session, "/x/y", getpid());

	assert_int_equal(rig_count_frozen(session), 1);
	assert_int_equal(rig_answer_for(key), -1);
	assert_int_equal(count_pending(ALICE), 1);
	assert_string_equal(rig.reply.requests.at[0].access.target, "/x/y");

	assert_int_equal(answer_oldest(ALICE, SCOPE_ONCE), 0);
	assert_int_equal(rig_answer_for(key), REASON_POLICY);
	assert_int_equal(rig_count_frozen(session), 0);
	assert_int_equal(rig_judge(session, "/x/y"), VERDICT_ASK);
	assert_ending(OUTCOME_APPROVED, ENDING_ANSWER);
	assert_int_equal(rig_call(ALICE, (struct call){ METHOD_ANSWER,
							.answer.id = rig.log.at[0].request.id }),
			 -EALREADY);
}

static void test_each_scope_grants_what_it_names(void **state)
{
	struct session *session = rig_open(ALICE, NULL, "a");

	rig_ask(session, "/x/*", getpid());
	assert_int_equal(answer_oldest(ALICE, SCOPE_SESSION), 0);
	assert_int_equal(rig_judge(session, "/x/*"), VERDICT_ALLOW);
	assert_int_equal(rig_judge(session, "/x/y"), VERDICT_ASK);
	rig_ask(session, "/srv/d/file", getpid());
	assert_int_equal(answer_oldest(ALICE, SCOPE_DIRECTORY), 0);
	assert_int_equal(rig_judge(session, "/srv/d/other"), VERDICT_ALLOW);
	assert_int_equal(rig_judge(session, "/srv/e"), VERDICT_ASK);
}

static void test_equal_calls_share_one_request(void **state)
{
	struct session *session = rig_open(ALICE, NULL, "a");
	struct answer_key first = rig_ask(session, "/x", getpid());
	struct answer_key second = rig_ask(session, "/x", session->launcher.pid);

	assert_int_equal(count_pending(ALICE), 1);
	assert_int_equal(rig.reply.requests.at[0].count, 2);
	assert_int_equal(answer_oldest(ALICE, SCOPE_ONCE), 0);
	assert_int_equal(rig_answer_for(first), REASON_POLICY);
	assert_int_equal(rig_answer_for(second), REASON_POLICY);
}

static void test_a_no_holds_in_nested_sessions(void **state)
{
	struct session *outer = rig_open(ALICE, NULL, "outer");
	struct answer_key key = rig_ask(outer, "/x", getpid());

	assert_int_equal(answer_oldest(ALICE, SCOPE_NONE), 0);
	assert_int_equal(rig_answer_for(key), REASON_DENIED);
	key = rig_ask(rig_open(ALICE, outer, "inner"), "/x", getpid());
	assert_int_equal(rig_answer_for(key), REASON_DENIED);
	assert_int_equal(count_pending(ALICE), 0);
}

static void test_another_user_cannot_answer(void **state)
{
	struct answer_key key = rig_ask(rig_open(ALICE, NULL, "a"), "/x", getpid());

	assert_int_equal(count_pending(BOB), 0);
	assert_int_equal(answer_oldest(BOB, SCOPE_SESSION), -ESRCH);
	assert_int_equal(rig_answer_for(key), -1);
}

static void test_a_grant_answers_a_request(void **state)
{
	struct session *session = rig_open(ALICE, NULL, "a");

	rig_ask(session, "/x/y", getpid());
	assert_int_equal(rig_change(METHOD_GRANT, "a", "/x", 0), 0);
	assert_ending(OUTCOME_APPROVED, ENDING_GRANT);
	assert_int_equal(rig_count_frozen(session), 0);
}

static void test_a_request_expires(void **state)
{
	struct session *session = rig_open(ALICE, NULL, "a");
	struct answer_key key;

	session->ask_timeout = 1000;
	key = rig_ask(session, "/x", getpid());
	assert_ending(OUTCOME_EXPIRED, ENDING_TIMEOUT);
	assert_int_equal(rig_answer_for(key), REASON_EXPIRED);
}

static void test_a_request_ends_with_its_caller(void **state)
{
	pid_t caller = rig_open(BOB, NULL, "b")->launcher.pid;

	rig_ask(rig_open(ALICE, NULL, "a"), "/x", caller);
	kill(caller, SIGKILL);
	assert_ending(OUTCOME_CANCELLED, ENDING_CALLER_GONE);
}

static void test_a_request_ends_with_its_session(void **state)
{
	rig_ask(rig_open(ALICE, NULL, "a"), "/x", getpid());
	assert_int_equal(rig_call(ALICE, (struct call){ METHOD_KILL, .session = "a" }), 0);
	assert_ending(OUTCOME_CANCELLED, ENDING_SESSION_END);
}

static void test_auto_waits_only_for_its_own_approver(void **state)
{
	struct requests *requests = &rig.daemon->requests;
	struct call call = rig_open_call("a");

	call.open.ask = ASK_AUTO;
	assert_int_equal(rig_try_open(ALICE, NULL, call), 0);
	requests_add_approver(requests, BOB);
	assert_false(session_envelope(rig_find("a"))->asking);
	requests_add_approver(requests, ALICE);
	assert_true(session_envelope(rig_find("a"))->asking);
	rig_ask(rig_find("a"), "/x", getpid());
	requests_remove_approver(requests, ALICE);
	assert_false(session_envelope(rig_find("a"))->asking);
	assert_ending(OUTCOME_CANCELLED, ENDING_NO_APPROVER);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(test_once_passes_the_call_and_grants_nothing),
		RIG_TEST(test_each_scope_grants_what_it_names),
		RIG_TEST(test_equal_calls_share_one_request),
		RIG_TEST(test_a_no_holds_in_nested_sessions),
		RIG_TEST(test_another_user_cannot_answer),
		RIG_TEST(test_a_grant_answers_a_request),
		RIG_TEST(test_a_request_expires),
		RIG_TEST(test_a_request_ends_with_its_caller),
		RIG_TEST(test_a_request_ends_with_its_session),
		RIG_TEST(test_auto_waits_only_for_its_own_approver),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
