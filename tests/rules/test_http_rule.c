#include "rules/http_rule.h"
#include "support/rows.h"

static const struct match_case {
	const char *name, *rule, *method, *path;
	bool opens, closes;
} matches[] = {
	{ "itself", "GET /a/b", "GET", "/a/b", true, true },
	{ "not below", "GET /a", "GET", "/a/b", false, false },
	{ "not a longer name", "GET /a", "GET", "/ab", false, false },
	{ "another method", "GET /a", "POST", "/a", false, false },
	{ "a longer method", "PUTS /a", "PUT", "/a", false, false },
	{ "GET covers HEAD", "GET /a", "HEAD", "/a", true, true },
	{ "HEAD does not cover GET", "HEAD /a", "GET", "/a", false, false },
	{ "any method", "* /a", "DELETE", "/a", true, true },
	{ "the root", "GET /**", "GET", "/", true, true },
	{ "no levels", "GET /a/**", "GET", "/a", true, true },
	{ "many levels", "GET /a/**/z", "GET", "/a/z/b/z", true, true },
	{ "levels end at a slash", "GET /**/z", "GET", "/a/bz", false, false },
	{ "a star", "GET /*/x*.git", "GET", "/a/x.git.git", true, true },
	{ "a star needs a segment", "GET /a/*", "GET", "/a/", false, false },
	{ "a star stays in its segment", "GET /a/*", "GET", "/a/b/c", false, false },
	{ "encoded letters", "GET /admin", "GET", "/%61dmi%6E", true, true },
	{ "more slashes", "GET /a/b", "GET", "//a///b/", true, true },
	{ "another case only closes", "GET /admin", "GET", "/ADMIN", false, true },
	{ "an encoded slash may separate", "GET /a/b", "GET", "/a%2fb", false, true },
	{ "an encoded slash may not", "GET /*/z", "GET", "/a%2Fb/z", false, true },
	{ "an encoded slash in both", "GET /a%2Fb/**", "GET", "/a%2fb/c", true, true },
	{ "a parameter may be dropped", "GET /a/b", "GET", "/a;x=1/b;y", false, true },
	{ "a parameter may stay", "GET /*.txt", "GET", "/a.sh;.txt", false, true },
};

static void test_match(void **state)
{
	const struct match_case *row = *state;

	assert_int_equal(http_rule_check(row->rule, NULL), 0);
	assert_null(http_path_flaw(row->path));
	assert_int_equal(http_rule_matches(row->rule, row->method, row->path, true), row->opens);
	assert_int_equal(http_rule_matches(row->rule, row->method, row->path, false), row->closes);
}

static const char *const flawed[] = {
	"*",	     "/a/../b",	     "/a/./b",	  "/a/..",	"/a/%2e%2E/b",
	"/a/.%2e/b", "/a%2f..%2fb",  "/a/..;/b",  "/a/..%20/b", "/a\\b",
	"/a%5cb",    "/%252e%252e/", "/a%00",	  "/a%0d%0a",	"/a%",
	"/a%zz",     "/%u002e/",     "/%c0%ae/b", "/a#/b",
};

static void test_flawed(void **state)
{
	assert_non_null(http_path_flaw(*(const char **)*state));
}

static const char *const malformed[] = { "/a",	     "get /a",	    "GET",	"GET a",
					 "GET /a?b", "GET /a /b",   "GET /a**", "GET,PUT /a",
					 "GET /../", "GET /${USER}" };

static void test_malformed(void **state)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };

	assert_int_equal(http_rule_check(*(const char **)*state, &diag), -EINVAL);
	assert_non_null(diag.fix);
}

int main(void)
{
	return rows_run(matches, test_match) + rows_run(flawed, test_flawed) +
	       rows_run(malformed, test_malformed);
}
