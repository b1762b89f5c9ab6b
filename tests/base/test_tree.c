/* Mounts, and modes that stop an ordinary user, are in vmtest/cases/launcher.bats. */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/stat.h>

#include <cmocka.h>

#include "base/cleanup.h"
#include "base/tree.h"

static char directory[64];

static int setup(void **state)
{
	(void)state;
	snprintf(directory, sizeof(directory), "/tmp/test_tree.XXXXXX");
	return mkdtemp(directory) ? chdir(directory) : -1;
}

static int teardown(void **state)
{
	(void)state;
	return chdir("/") ?: tree_remove(directory);
}

static void test_any_depth_and_mode(void **state)
{
	(void)state;
	for (int depth = 0; depth < 3000; depth++) {
		assert_int_equal(mkdir("deep", 0700), 0);
		assert_int_equal(chdir("deep"), 0);
		assert_int_equal(mkdir("sibling", 0), 0);
		assert_int_equal(mkfifo("fifo", 0), 0);
		if (depth)
			assert_int_equal(chmod("..", 0), 0);
	}
	assert_int_equal(chdir(directory), 0);

	assert_int_equal(tree_remove("deep"), 0);
	assert_int_equal(access("deep", F_OK), -1);
}

static void test_follows_no_link(void **state)
{
	struct stat status;

	(void)state;
	assert_int_equal(mkdir("outside", 0700), 0);
	assert_int_equal(mkfifo("outside/kept", 0600), 0);
	assert_int_equal(chmod("outside", 0500), 0);
	assert_int_equal(mkdir("tree", 0700), 0);
	assert_int_equal(symlink("../outside", "tree/link"), 0);
	assert_int_equal(symlink("outside", "top"), 0);

	assert_int_equal(tree_remove("tree"), 0);
	assert_int_equal(tree_remove("top/"), 0);
	assert_int_equal(lstat("tree", &status), -1);
	assert_int_equal(lstat("top", &status), -1);
	assert_int_equal(access("outside/kept", F_OK), 0);
	assert_int_equal(stat("outside", &status), 0);
	assert_int_equal(status.st_mode & 0777, 0500);
}

static void test_odd_paths(void **state)
{
	(void)state;
	assert_int_equal(mkdir("kept", 0700), 0);
	assert_int_equal(tree_remove("absent"), 0);
	assert_int_equal(tree_remove("absent/below"), 0);
	assert_int_equal(tree_remove(""), -EINVAL);
	assert_int_equal(tree_remove("kept/.."), -EINVAL);
	assert_int_equal(access("kept", F_OK), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(test_any_depth_and_mode, setup, teardown),
		cmocka_unit_test_setup_teardown(test_follows_no_link, setup, teardown),
		cmocka_unit_test_setup_teardown(test_odd_paths, setup, teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
