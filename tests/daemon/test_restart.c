/* What a daemon takes over from one that has crashed. */
#include "base/timestamp.h"
#include "daemon/rig/rig.h"

static json_t *describe(char *name)
{
	assert_int_equal(rig_call(ALICE, (struct call){ METHOD_POLICY, .session = name }), 0);
	return codec_encode(&reply_codec, &rig.reply);
}

static void test_a_tree_of_sessions_comes_back_whole(void **state)
{
	json_auto_t *before = NULL, *after = NULL;

	rig_open(ALICE, rig_open(ALICE, NULL, "outer"), "inner");
	assert_int_equal(rig_change(METHOD_GRANT, "outer", "/x", 0), 0);
	assert_int_equal(rig_change(METHOD_GRANT, "inner", "/x/\xff", 3600 * USEC_PER_SEC), 0);
	assert_int_equal(rig_call(ALICE, (struct call){ METHOD_MODE, "inner", .read_only = true }),
			 0);
	before = describe("inner");

	rig_restart();
	after = describe("inner");
	assert_true(json_equal(before, after));
	assert_int_equal(rig_judge(rig_find("outer"), "/x"), VERDICT_ALLOW);
	assert_int_equal(rig_judge(rig_find("inner"), "/x/\xff"), VERDICT_DENY);
	assert_int_equal(rig_call(ALICE, (struct call){ METHOD_MODE, .session = "inner" }), 0);
	assert_int_equal(rig_judge(rig_find("inner"), "/x/\xff"), VERDICT_ALLOW);
	assert_int_equal(rig_log(RECORD_SESSION_START), 2);
}

static void test_a_pending_request_is_cancelled_and_its_thread_thawed(void **state)
{
	rig_ask(rig_open(ALICE, NULL, "a"), "/x", getpid());
	rig_restart();
	assert_int_equal(rig_count_frozen(rig_find("a")), 0);
	assert_int_equal(rig_log(RECORD_REQUEST), 2);
	assert_int_equal(rig.log.at[1].request.ending, ENDING_RESTART);
	rig_restart();
	assert_int_equal(rig_log(RECORD_REQUEST), 2);
}

static void test_a_no_is_remembered(void **state)
{
	rig_ask(rig_open(ALICE, NULL, "a"), "/x", getpid());
	assert_int_equal(rig_log(RECORD_REQUEST), 1);
	assert_int_equal(rig_call(ALICE, (struct call){ METHOD_ANSWER,
							.answer.id = rig.log.at[0].request.id }),
			 0);
	rig_restart();
	assert_int_equal(rig_answer_for(rig_ask(rig_find("a"), "/x", getpid())), REASON_DENIED);
}

static void test_a_session_whose_launcher_has_died_ends(void **state)
{
	kill(rig_open(ALICE, NULL, "a")->launcher.pid, SIGKILL);
	rig_restart();
	rig_until(rig_log(RECORD_SESSION_END) == 1);
	assert_null(rig_find("a"));
}

static void test_a_session_with_a_damaged_state_file_is_ended(void **state)
{
	_cleanup_free_ char *cgroup = xstrdup(rig_open(ALICE, NULL, "damaged")->cgroup);
	_cleanup_free_ char *file = xasprintf("sessions/%s", cgroup);

	rig_open(ALICE, NULL, "whole");
	assert_int_equal(truncate(file, 40), 0);
	rig_restart();
	assert_null(fake_cgroup(cgroup));
	assert_null(rig_find("damaged"));
	assert_int_equal(rig_judge(rig_find("whole"), "/denied"), VERDICT_DENY);
}

static void test_adopted_rules_come_to_lie_in_a_whole_state_file(void **state)
{
	json_auto_t *before = NULL, *after = NULL;
	_cleanup_free_ char *file = NULL;

	rig_open(ALICE, rig_open(ALICE, NULL, "outer"), "inner");
	before = describe("inner");
	rig_restart();
	file = xasprintf("sessions/%s", rig_find("outer")->id);
	assert_int_equal(truncate(file, 40), 0);
	rig_until(rig_find("inner")->state.view.iov_base &&
		  !sd_event_source_get_enabled(rig_find("outer")->state.timer.source, NULL));
	assert_null(rig_find("outer")->state.view.iov_base);
	after = describe("inner");
	assert_true(json_equal(before, after));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(test_a_tree_of_sessions_comes_back_whole),
		RIG_TEST(test_a_pending_request_is_cancelled_and_its_thread_thawed),
		RIG_TEST(test_a_no_is_remembered),
		RIG_TEST(test_a_session_whose_launcher_has_died_ends),
		RIG_TEST(test_a_session_with_a_damaged_state_file_is_ended),
		RIG_TEST(test_adopted_rules_come_to_lie_in_a_whole_state_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
