/* The names that a deny gets. A verdict cannot show them, since asking follows the links too. */
#include "base/buf.h"
#include "support/playground.h"
#include "support/rows.h"

static const struct names_case {
	const char *name, *script, *rule;
	const char *patterns; /* without the workspace's path */
} cases[] = {
	{ "no link", NULL, "a/b", "/a/b " },
	{ "dangling", "ln -s b a", "a", "/a /b " },
	{ "alternatives behind a merged /usr",
	  "mkdir -p usr/bin alt; ln -s usr/bin bin; ln -s $PWD/alt/vi usr/bin/vi; ln -s ../bin/vim alt/vi",
	  "bin/vi", "/bin/vi /usr/bin/vi /alt/vi /bin/vim /usr/bin/vim " },
	{ "a tail", "ln -s b a", "a/*/c/", "/a/*/c/ /b/*/c/ " },
	{ "a loop", "ln -s b a; ln -s a b", "a", "/a /b " },
	{ "a target with wildcards in its name", "ln -s '*[x]' a", "a", "/a /\\*\\[x] " },
	{ "only matching names", "ln -s x a.key; ln -s y b.txt", "*.key", "/*.key /x " },
	{ "below a name that an earlier rule found missing", NULL,
	  "gone/a', '${workspace}/gone/./b//c", "/gone/b/c " },
	{ "a wildcard that spells that name", "ln -s b gone2", "gone\\?/a', '${workspace}/gone?/a",
	  "/gone?/a /b/a " },
	{ "a link whose name starts with a missing one", "ln -s b gone2",
	  "${workspace}/gone/a', '${workspace}/gone2/a", "/gone2/a /b/a " },
	{ "a link beside an earlier rule's file", "mkdir d; touch d/a; ln -s ../b d/l",
	  "${workspace}/d/a', '${workspace}/d/l", "/d/l /b " },
	{ "a wildcard in a full path", "ln -s x a.key", "${workspace}/*.key", "/*.key /x " },
	{ "no scan below the root", "mkdir d; ln -s x d/a.key", "./**/*.key", "/**/*.key " },
};

static void test_names(void **state)
{
	const struct names_case *row = *state;
	_cleanup_free_ char *policy = xasprintf("read: {deny: ['%s']}", row->rule);
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_(buf_clear) struct buf text = { 0 };

	playground_reset(row->script);
	assert_int_equal(playground_load(policy, &plan, &(struct diag){ 0 }), 0);
	vec_foreach(pattern, &plan.policy.rules.at[plan.policy.rules.count - 1].match)
		buf_addf(&text, "%s ", startswith(*pattern, plan.workspace) ?: *pattern);
	assert_string_equal(text.at, row->patterns);
}

int main(void)
{
	return rows_run(cases, test_names);
}
