/* The launcher matches the watchlist directly, and the kernel by a table. They must agree. */
#include "support/playground.h"
#include "support/rows.h"

#define MOST_NAMES 5

static const char *const names[] = {
	".git",		 ".git",
	"a.git",	 "hooks",
	"modules",	 "config",
	"commondir",	 "HEAD",
	"pre-commit",	 "a.sample",
	"refs",		 "heads",
	"node_modules",	 "vendor",
	"src",		 ".vscode",
	"settings.json", "extensions.json",
	".claude",	 "skills",
	".envrc",	 ".mcp.json",
	".idea",	 "mise.toml",
	"rebase-merge",	 "git-rebase-todo",
	"main.c",
};

static void test_kernel_holds_all_that_is_watched(void **state)
{
	unsigned int seed = 1, count = getenv("CORDON_LONG") ? 200000 : 10000, watched = 0,
		     passed = 0;
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_(policy_clear) struct policy policy = { 0 };
	_cleanup_(judge_clear) struct judge judge = { 0 };
	struct diag diag = { 0 };

	playground_reset(NULL);
	assert_int_equal(playground_load("", &plan, &diag), 0);
	watchlist_for_kernel(&plan.watchlist, &policy);
	assert_int_equal(judge_init(&policy, &judge, &diag), 0);
	for (unsigned int i = 0; i < count; i++) {
		_cleanup_(buf_clear) struct buf path = { 0 };
		struct finding finding;
		bool is_watched, is_held;

		buf_add_str(&path, plan.found.root);
		for (int left = rand_r(&seed) % MOST_NAMES; left >= 0; left--)
			buf_addf(&path, "/%s", names[(size_t)rand_r(&seed) % ARRAY_SIZE(names)]);
		assert_int_equal(judge_access(&judge,
					      &(struct access){ CLASS_WRITE, .target = path.at },
					      &finding, &diag),
				 0);
		is_watched = watchlist_covers(&plan.watchlist, path.at, 0);
		is_held = finding.verdict != VERDICT_ALLOW;
		if (is_held ? !watchlist_covers(&plan.watchlist, path.at, WATCH_AS_KERNEL) :
			      is_watched)
			fail_msg("%s is %s by the kernel alone", path.at,
				 is_held ? "held" : "passed");
		watched += is_watched;
		passed += !is_held;
	}
	assert_true(watched > count / 10 && passed > count / 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		test_kernel_holds_all_that_is_watched) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
