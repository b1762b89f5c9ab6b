/* What a memo answers must be what the filesystem would. */
#include "base/buf.h"
#include "config/patterns/glob.h"
#include "config/workspace/trail.h"
#include "support/playground.h"
#include "support/rows.h"

#define PATHS 3000

static char *random_path(const char *top, unsigned int *seed)
{
	static const char *const names[] = { "d",  "dd",   "e",	   "file", "gone", "gone2", "up",
					     "to", "loop", "lost", "root", "..",   ".",	    "" };
	struct buf path = { 0 };

	buf_add_str(&path, top);
	for (int left = rand_r(seed) % 6; left > 0; left--)
		buf_addf(&path, "/%s", names[rand_r(seed) % ARRAY_SIZE(names)]);
	return buf_take(&path);
}

static void assert_same_trail(const struct trail *one, const struct trail *other)
{
	assert_string_equal(one->end, other->end);
	assert_int_equal(one->loops, other->loops);
	assert_int_equal(one->is_missing, other->is_missing);
	assert_int_equal(one->hops.count, other->hops.count);
	for (size_t i = 0; i < one->hops.count; i++)
		assert_string_equal(one->hops.at[i].path, other->hops.at[i].path);
}

static void test_memo_changes_no_trail(void **state)
{
	_cleanup_(trail_memo_clear) struct trail_memo memo = { 0 };
	_cleanup_free_ char *top = NULL;
	size_t found = 0, lacking = 0;
	unsigned int seed = 1;

	playground_reset("mkdir -p d/e dd; touch file d/file; ln -s .. d/up; ln -s d/e to;"
			 "ln -s loop loop; ln -s gone/e lost; ln -s $PWD d/e/root");
	top = realpath(".", NULL);
	for (int i = 0; i < PATHS; i++) {
		_cleanup_(trail_clear) struct trail alone = { 0 }, helped = { 0 };
		_cleanup_free_ char *path = random_path(top, &seed), *real = realpath(path, NULL);
		enum trail_kind kind;
		size_t length;

		assert_int_equal(trail_follow(path, &alone, NULL), 0);
		assert_int_equal(trail_follow_from(&memo, path, &helped, NULL), 0);
		assert_same_trail(&alone, &helped);
		if (real)
			assert_string_equal(helped.end, real);
		if (!helped.loops) {
			assert_int_equal(helped.is_missing, access(helped.end, F_OK) < 0);
			assert_int_equal(trail_classify(&memo, helped.end, strlen(helped.end)),
					 helped.is_missing ? TRAIL_MISSING : TRAIL_DIRECT);
		}
		if (glob_is_normal(path, &length)) {
			kind = helped.is_missing ? TRAIL_MISSING : TRAIL_DIRECT;
			assert_int_equal(trail_classify(&memo, path, length),
					 helped.hops.count ? TRAIL_UNCLEAR : kind);
		}
		found += real != NULL;
		lacking += helped.is_missing;
	}
	assert_true(found > PATHS / 10 && lacking > PATHS / 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_memo_changes_no_trail) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
