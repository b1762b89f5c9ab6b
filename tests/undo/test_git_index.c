/* The digest of git's index follows what is staged, in each of its formats, and nothing else. */
#include "support/playground.h"
#include "support/rows.h"
#include "undo/changes/git_index.h"

static const struct index_case {
	const char *name, *script;
} cases[] = {
	{ "version 2", "git init -q; git add ." },
	{ "version 3", "git init -q; git add a; git add -N ." },
	{ "version 4", "git init -q; git add .; git update-index --index-version 4" },
	{ "SHA-256", "git init -q --object-format=sha256; git add ." },
};

static uint64_t digest_after(const char *script)
{
	_cleanup_(extent_close) struct extent index = EXTENT_CLOSED;

	playground_run(script);
	assert_int_equal(extent_of_file(open(".git/index", O_RDONLY | O_CLOEXEC), &index), 0);
	return git_index_digest(&index);
}

static void test_index(void **state)
{
	const struct index_case *row = *state;
	uint64_t first, second;

	playground_reset(
		"mkdir directory; echo 1 >a; echo 2 >directory/file; echo 3 >directory/files");
	first = digest_after(row->script);
	assert_int_not_equal(first, 0);
	assert_int_equal(
		digest_after("cp .git/index ~/old; touch -d 2001-01-01 a; git status -s >/dev/null;"
			     "! cmp -s .git/index ~/old"),
		first);
	second = digest_after("chmod +x a; git add a");
	assert_int_not_equal(second, first);
	assert_int_not_equal(digest_after("echo 4 >a; git add a"), second);
	assert_int_equal(digest_after("truncate -s 100 .git/index"), 0);
}

int main(void)
{
	return rows_run(cases, test_index);
}
