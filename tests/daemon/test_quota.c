/* What a user makes the daemon hold counts against that user, and against nobody else. */
#include "daemon/rig/rig.h"
#include "daemon/session/change.h"
#include "daemon/session/grants.h"
#include "daemon/session/quota.h"

#define ROOM_BYTES (1U << 20)
#define TARGET_BYTES 4000

static void test_grants_are_charged_until_they_go(void **state)
{
	struct session *full = rig_open(ALICE, NULL, "full"),
		       *sibling = rig_open(ALICE, NULL, "sibling");
	_cleanup_free_ char *target = xasprintf("/%0*d", TARGET_BYTES, 0);
	struct rule rule = { CLASS_READ, EFFECT_GRANT, .text = target, .source = "grant",
			     .match = { (char *[]){ "/a" }, 1, 1 } };
	const struct policy rules = { .rules = { &rule, 1, 1 } };
	struct session *stranger = rig_open(BOB, NULL, "stranger");
	size_t given = 0;

	full->weight = ((size_t)MEMORY_PER_USER_MIB << 20) - ROOM_BYTES;
	while (session_grant(full, &rules, 0, &(struct strv){ 0 }, &rig.diag) == 0)
		given++;
	assert_in_range(given, 1, ROOM_BYTES / TARGET_BYTES);
	assert_contains(rig.diag.message, "more than 512 MiB");
	assert_int_equal(session_grant(sibling, &rules, 0, &(struct strv){ 0 }, &rig.diag),
			 -EDQUOT);
	assert_int_equal(session_grant(stranger, &rules, 0, &(struct strv){ 0 }, &rig.diag), 0);

	session_clear_grants(full);
	assert_int_equal(full->grants.bytes, 0);
	assert_int_equal(session_grant(sibling, &rules, 0, &(struct strv){ 0 }, &rig.diag), 0);
}

static void test_a_user_who_is_full_opens_no_session(void **state)
{
	rig_open(ALICE, NULL, "full")->weight = (size_t)MEMORY_PER_USER_MIB << 20;
	assert_int_equal(rig_try_open(ALICE, NULL, rig_open_call("more")), -EDQUOT);
	rig_open(BOB, NULL, "other");
}

static void test_nested_sessions_cannot_use_up_their_user(void **state)
{
	struct session *outer = rig_open(ALICE, NULL, "outer");

	rig_open(ALICE, outer, "inner")->weight = (size_t)NESTED_MEMORY_MIB << 20;
	assert_int_equal(rig_try_open(ALICE, outer, rig_open_call("more")), -EDQUOT);
	rig_open(ALICE, NULL, "beside");
}

static void test_requests_beyond_the_limit_are_refused(void **state)
{
	struct session *session = rig_open(ALICE, NULL, "a");

	for (int i = 0; i < REQUESTS_PER_SESSION; i++) {
		_cleanup_free_ char *path = xasprintf("/%d", i);

		assert_int_equal(rig_answer_for(rig_ask(session, path, getpid())), -1);
	}
	assert_int_equal(rig_answer_for(rig_ask(session, "/more", getpid())),
			 REASON_TOO_MANY_REQUESTS);
	assert_int_equal(rig_answer_for(rig_ask(rig_open(ALICE, NULL, "b"), "/more", getpid())),
			 -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(test_grants_are_charged_until_they_go),
		RIG_TEST(test_a_user_who_is_full_opens_no_session),
		RIG_TEST(test_nested_sessions_cannot_use_up_their_user),
		RIG_TEST(test_requests_beyond_the_limit_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
