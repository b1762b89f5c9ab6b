/* Which tables the daemon has extended, and which compiled in full. */
#include "daemon/rig/rig.h"

/* So many make a table that is worth extending. */
#define RULES 400

static void add_write_rule(struct policy *policy, enum effect effect, const char *text,
			   const char *pattern)
{
	struct rule rule = { CLASS_WRITE, effect, .text = xstrdup(text),
			     .source = xstrdup("test") };

	strv_add(&rule.match, pattern);
	vec_push(&policy->rules, rule);
}

/* Returns whether the session's own table is an extension. Each name has a workspace. */
static bool launch(uid_t uid, struct session *parent, const char *name)
{
	_cleanup_free_ char *workspace = xasprintf("/work/%s", name);
	struct call call = rig_open_call(name);
	struct policy *own = &call.policies.layers[LAYER_OWN];

	add_write_rule(own, EFFECT_ALLOW, "${workspace}", workspace);
	for (unsigned int i = 0; i < RULES; i++) {
		_cleanup_free_ char *path = xasprintf("/kept/%08x/closed", i * 2654435761U);

		add_write_rule(own, EFFECT_DENY, path, path);
	}
	assert_int_equal(rig_try_open(uid, parent, call), 0);
	assert_int_equal(rig_judge(rig_find(name), "/kept/00000000/closed"), VERDICT_DENY);
	assert_int_equal(rig_judge(rig_find(name), workspace),
			 parent ? VERDICT_ASK : VERDICT_ALLOW);
	return !vec_last(&rig.daemon->tables.compiler.all)->template.states;
}

static void test_a_users_next_workspace_extends_the_first(void **state)
{
	assert_false(launch(ALICE, NULL, "a"));
	assert_true(launch(ALICE, NULL, "b"));
	assert_int_equal(rig_judge(rig_find("b"), "/work/a"), VERDICT_ASK);
	assert_int_equal(rig_judge(rig_find("a"), "/work/b"), VERDICT_ASK);
	assert_false(launch(BOB, NULL, "c"));
}

static void test_a_session_supplies_no_base(void **state)
{
	struct session *outer = rig_open(ALICE, NULL, "outer");

	assert_false(launch(ALICE, outer, "a"));
	assert_false(launch(ALICE, NULL, "b"));
	assert_true(launch(ALICE, outer, "c"));
}

/* Returns how many compilations there are then. */
static size_t launch_with_tmp(const char *name, int digit, const char *path)
{
	struct call call = rig_open_call(name);
	struct policy *own = &call.policies.layers[LAYER_OWN];
	_cleanup_free_ char *tmp = xasprintf("/tmp/" SESSION_TMP_PREFIX "%010d", digit);

	free(call.open.description.tmp);
	call.open.description.tmp = xstrdup(tmp);
	add_write_rule(own, EFFECT_ALLOW, "${tmp}", tmp);
	add_write_rule(own, EFFECT_ALLOW, "path", path);
	assert_int_equal(rig_try_open(ALICE, NULL, call), 0);
	assert_int_equal(rig_judge(rig_find(name), tmp), VERDICT_ALLOW);
	assert_int_equal(rig_judge(rig_find(name), path), VERDICT_ALLOW);
	return rig.daemon->tables.compiler.all.count;
}

static void test_only_equal_rules_share_a_compilation(void **state)
{
	size_t count = launch_with_tmp("a", 1, "/one");

	assert_int_equal(launch_with_tmp("b", 2, "/one"), count);
	assert_int_equal(launch_with_tmp("c", 3, "/two"), count + 1);
	assert_int_equal(rig_judge(rig_find("c"), "/one"), VERDICT_ASK);
	assert_int_equal(launch_with_tmp("d", 4, "/one"), count + 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(test_a_users_next_workspace_extends_the_first),
		RIG_TEST(test_a_session_supplies_no_base),
		RIG_TEST(test_only_equal_rules_share_a_compilation),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
