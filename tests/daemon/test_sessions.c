/* A session's life in the daemon, and who may see or end it. */
#include "daemon/rig/rig.h"
#include "daemon/session/open.h"

static void test_a_session_starts_and_ends(void **state)
{
	struct session *session = rig_open(ALICE, NULL, "a");
	struct session_entry entry;

	assert_int_equal(maps_get_session(&rig.daemon->maps, session->entry.id, &entry), 0);
	assert_int_equal(entry.uid, ALICE);
	assert_int_equal(rig_judge(session, "/denied/a"), VERDICT_DENY);
	assert_int_equal(rig_judge(session, "/other"), VERDICT_ASK);
	assert_false(session_may_be_entered(session, ALICE));
	assert_int_equal(rig_log(RECORD_SESSION_START), 1);
	assert_string_equal(rig.log.at[0].start.description.workspace, "/work");

	assert_int_equal(rig_call(ALICE, (struct call){ METHOD_KILL, .session = "a" }), 0);
	rig_until(!rig.daemon->sessions.all.count);
	assert_int_equal(rig_log(RECORD_SESSION_END), 1);
	assert_int_equal(rig.log.at[0].end_reason, END_KILLED);
}

static void test_rules_come_to_lie_in_the_state_file(void **state)
{
	struct session *session = rig_open(ALICE, NULL, "a");
	const struct rule *rule;
	const char *view;

	rig_until((view = session->state.view.iov_base));
	rule = session->policies.layers[LAYER_OWN].rules.at;
	assert_in_range(rule->text, view, view + session->state.view.iov_len);
	/* A grant replaces the file, and has the rules compiled again. */
	assert_int_equal(rig_change(METHOD_GRANT, "a", "/x", 0), 0);
	assert_string_equal(rule->match.at[0], "/denied");
	assert_int_equal(rig_judge(session, "/denied/a"), VERDICT_DENY);
}

static void test_any_record_but_its_own_start_makes_a_session_eventful(void **state)
{
	struct session *outer = rig_open(ALICE, NULL, "outer"), *inner;

	assert_false(outer->is_eventful);
	inner = rig_open(ALICE, outer, "inner");
	assert_true(outer->is_eventful);
	assert_false(inner->is_eventful);
	assert_int_equal(rig_change(METHOD_GRANT, "inner", "/x", 0), 0);
	assert_true(inner->is_eventful);
}

static void test_a_dead_launcher_ends_its_tree_and_its_tmpdir(void **state)
{
	struct call call = rig_open_call("outer");

	free(call.open.description.tmp);
	call.open.description.tmp = xasprintf("%s/" SESSION_TMP_PREFIX "1", getenv("TOP"));
	assert_int_equal(mkdir(call.open.description.tmp, 0700), 0);
	assert_int_equal(rig_try_open(ALICE, NULL, call), 0);
	rig_open(ALICE, rig_find("outer"), "inner");

	kill(rig_find("outer")->launcher.pid, SIGKILL);
	rig_until(rig_log(RECORD_SESSION_END) == 2);
	assert_int_equal(rig.log.at[0].end_reason, END_PARENT_ENDED);
	assert_int_equal(rig.log.at[1].end_reason, END_LAUNCHER_DIED);
	rig_until(access("../../" SESSION_TMP_PREFIX "1", F_OK) < 0);
}

static void test_a_session_stays_confined_until_it_is_empty(void **state)
{
	struct session *session = rig_open(ALICE, NULL, "a");
	_cleanup_free_ char *run = xasprintf("%s/" CGROUP_RUN, session->cgroup);

	fake_cgroup(run)->resists_kill = true;
	assert_int_equal(rig_call(ALICE, (struct call){ METHOD_KILL, .session = "a" }), 0);
	assert_int_equal(fake_map_count(rig.daemon->maps.sessions), 1);
	assert_int_equal(rig_judge(session, "/denied"), VERDICT_DENY);
	assert_int_equal(rig_change(METHOD_GRANT, session->id, "/a", 0), -ESRCH);
	assert_int_equal(rig_try_open(ALICE, session, rig_open_call("inner")), -EPERM);

	fake_cgroup(run)->resists_kill = false;
	rig_until(rig_log(RECORD_SESSION_END) == 1);
}

static void test_only_its_owner_and_root_see_a_session(void **state)
{
	char *id = rig_open(ALICE, NULL, "a")->id;

	assert_int_equal(rig_call(BOB, (struct call){ .method = METHOD_PS }), 0);
	assert_int_equal(rig.reply.sessions.count, 0);
	assert_int_equal(rig_call(BOB, (struct call){ METHOD_KILL, .session = id }), -ESRCH);
	assert_int_equal(rig_call(BOB, (struct call){ METHOD_POLICY, .session = id }), -ESRCH);
	assert_int_equal(rig_call(BOB, (struct call){ METHOD_MODE, .session = id }), -ESRCH);
	assert_int_equal(rig_call(0, (struct call){ .method = METHOD_PS }), 0);
	assert_int_equal(rig.reply.sessions.count, 1);
}

static void test_a_session_reaches_only_those_nested_in_it(void **state)
{
	struct session *outer = rig_open(ALICE, NULL, "outer");
	struct session *inner = rig_open(ALICE, outer, "inner");

	assert_int_equal(rig_call_inside(inner, (struct call){ METHOD_KILL, .session = "outer" }),
			 -ESRCH);
	assert_int_equal(rig_call_inside(inner, (struct call){ METHOD_KILL, .session = "inner" }),
			 -EPERM);
	assert_int_equal(rig_call_inside(outer, (struct call){ METHOD_MODE, .session = "inner" }),
			 -EPERM);
	assert_int_equal(rig_call_inside(outer, (struct call){ METHOD_ANSWER, .answer.id = 1 }),
			 -EPERM);
	assert_int_equal(rig_call_inside(inner, (struct call){ .method = METHOD_POLICY }), 0);
	assert_string_equal(rig.reply.view.info.parent, outer->id);
	assert_int_equal(rig_call_inside(outer, (struct call){ METHOD_KILL, .session = "inner" }),
			 0);
}

static void test_launches_that_are_refused(void **state)
{
	struct call limited = rig_open_call("limited");
	struct session *deepest = NULL;

	assert_int_equal(rig_try_open(0, NULL, rig_open_call("root")), -EPERM);
	for (char name[] = "a"; *name < 'a' + SESSION_MAX_DEPTH; (*name)++)
		deepest = rig_open(ALICE, deepest, name);
	assert_int_equal(rig_try_open(ALICE, deepest, rig_open_call("deeper")), -ELOOP);
	assert_int_equal(rig_try_open(ALICE, NULL, rig_open_call("a")), -EEXIST);
	assert_int_equal(rig_try_open(BOB, rig_find("a"), rig_open_call("guest")), -EPERM);
	/* A limit that cannot be enforced is not ignored. */
	limited.open.description.limits[LIMIT_PIDS] = 9;
	assert_true(rig_try_open(ALICE, NULL, limited) < 0);
	assert_contains(rig.diag.message, "pids");
	assert_int_equal(rig.daemon->sessions.all.count, SESSION_MAX_DEPTH);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(test_a_session_starts_and_ends),
		RIG_TEST(test_rules_come_to_lie_in_the_state_file),
		RIG_TEST(test_any_record_but_its_own_start_makes_a_session_eventful),
		RIG_TEST(test_a_dead_launcher_ends_its_tree_and_its_tmpdir),
		RIG_TEST(test_a_session_stays_confined_until_it_is_empty),
		RIG_TEST(test_only_its_owner_and_root_see_a_session),
		RIG_TEST(test_a_session_reaches_only_those_nested_in_it),
		RIG_TEST(test_launches_that_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
