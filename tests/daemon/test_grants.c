/* Grants and modes, from a call to the tables that the kernel has. */
#include "base/timestamp.h"
#include "daemon/rig/rig.h"

static void test_a_grant_holds_until_it_is_revoked(void **state)
{
	struct session *session = rig_open(ALICE, NULL, "a"), *other = rig_open(ALICE, NULL, "b");

	assert_int_equal(rig_change(METHOD_GRANT, "a", "/x/y", 0), 0);
	assert_int_equal(rig_change(METHOD_GRANT, "a", "/z", 0), 0);
	assert_int_equal(rig_judge(session, "/x/y/file"), VERDICT_ALLOW);
	assert_int_equal(rig_judge(session, "/x"), VERDICT_ASK);
	assert_int_equal(rig_judge(other, "/x/y"), VERDICT_ASK);
	assert_int_equal(rig_log(RECORD_GRANT), 2);

	assert_int_equal(rig_change(METHOD_REVOKE, "a", "/x", 0), 0);
	assert_int_equal(rig.reply.revoked.count, 1);
	assert_string_equal(rig.reply.revoked.at[0].target, "/x/y");
	assert_int_equal(rig_judge(session, "/x/y"), VERDICT_ASK);
	assert_int_equal(rig_judge(session, "/z"), VERDICT_ALLOW);
}

static void test_a_grant_lifts_neither_a_deny_nor_a_parent(void **state)
{
	struct session *outer = rig_open(ALICE, NULL, "outer");
	struct session *inner = rig_open(ALICE, outer, "inner");

	assert_int_equal(rig_change(METHOD_GRANT, "outer", "/denied", 0), 0);
	assert_int_equal(rig_judge(outer, "/denied"), VERDICT_DENY);
	assert_int_equal(rig_change(METHOD_GRANT, "inner", "/x", 0), 0);
	assert_int_equal(rig_judge(inner, "/x"), VERDICT_ASK);
	assert_int_equal(rig_change(METHOD_GRANT, "outer", "/x", 0), 0);
	assert_int_equal(rig_judge(inner, "/x"), VERDICT_ALLOW);
}

static void test_a_grant_expires(void **state)
{
	struct session *session = rig_open(ALICE, NULL, "a");

	assert_int_equal(rig_change(METHOD_GRANT, "a", "/long", 3600 * USEC_PER_SEC), 0);
	/* The kernel has the deadline, so it holds without the daemon. */
	assert_in_range(session_envelope(session)->deadline / 1000 - timestamp_boot(),
			3500 * USEC_PER_SEC, 3600 * USEC_PER_SEC);
	assert_int_equal(rig_change(METHOD_GRANT, "a", "/short", USEC_PER_SEC), 0);
	rig_until(session->grants.count == 1);
	rig_settle();
	assert_int_equal(rig_judge(session, "/short"), VERDICT_ASK);
	assert_int_equal(rig_judge(session, "/long"), VERDICT_ALLOW);
}

static void test_read_only_holds_in_nested_sessions_and_over_grants(void **state)
{
	struct session *outer = rig_open(ALICE, NULL, "outer");
	struct session *inner = rig_open(ALICE, outer, "inner");

	assert_int_equal(rig_change(METHOD_GRANT, "outer", "/x", 0), 0);
	assert_int_equal(rig_call(ALICE, (struct call){ METHOD_MODE, "outer", .read_only = true }),
			 0);
	assert_true(rig.reply.changed);
	assert_int_equal(rig_judge(outer, "/x"), VERDICT_DENY);
	assert_int_equal(rig_judge(inner, "/x"), VERDICT_DENY);
	assert_int_equal(rig_call(ALICE, (struct call){ METHOD_MODE, .session = "outer" }), 0);
	assert_int_equal(rig_judge(outer, "/x"), VERDICT_ALLOW);
	assert_int_equal(rig_log(RECORD_MODE), 2);
}

static void test_a_read_only_launch_cannot_be_restored(void **state)
{
	struct call call = rig_open_call("a");

	call.open.read_only = true;
	assert_int_equal(rig_try_open(ALICE, NULL, call), 0);
	assert_true(rig_call(ALICE, (struct call){ METHOD_MODE, .session = "a" }) < 0);
	assert_int_equal(rig_judge(rig_find("a"), "/x"), VERDICT_DENY);
}

static void test_a_grant_that_does_not_compile_is_undone(void **state)
{
	struct session *session = rig_open(ALICE, NULL, "a");

	assert_int_equal(rig_change(METHOD_GRANT, "a", "/good", 0), 0);
	assert_true(rig_change(METHOD_GRANT, "a", "no pattern", 0) < 0);
	assert_int_equal(session->grants.count, 1);
	assert_int_equal(rig_judge(session, "/good"), VERDICT_ALLOW);
	assert_int_equal(rig_log(RECORD_GRANT), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(test_a_grant_holds_until_it_is_revoked),
		RIG_TEST(test_a_grant_lifts_neither_a_deny_nor_a_parent),
		RIG_TEST(test_a_grant_expires),
		RIG_TEST(test_read_only_holds_in_nested_sessions_and_over_grants),
		RIG_TEST(test_a_read_only_launch_cannot_be_restored),
		RIG_TEST(test_a_grant_that_does_not_compile_is_undone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
