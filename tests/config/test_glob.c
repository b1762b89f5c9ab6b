#include "config/patterns/glob.h"
#include "config/patterns/variables.h"
#include "rules/pattern.h"
#include "support/rows.h"

static const struct variables variables = { .home = "/h", .workspace = "/w[1]", .tmp = "/t" };

static int parse(const char *text, struct glob *glob, struct diag *diag)
{
	_cleanup_(buf_clear) struct buf expanded = { 0 };

	return variables_expand(&variables, text, EXPAND_PATTERN, &expanded, diag) ?:
		       glob_parse(expanded.at, variables.workspace, glob, diag);
}

static const struct split_case {
	const char *text, *prefix, *tail;
} splits[] = {
	{ "/", "/", "/" },
	{ "//a/./b", "/a/b", "" },
	{ "/a/", "/a", "/" },
	{ "~", "/h", "" },
	{ "~/a", "/h/a", "" },
	{ ".", "/w[1]", "" },
	{ "a/~", "/w[1]/a/~", "" },
	{ "*.pem", "/w[1]", "/*.pem" },
	{ "**/.env", "/", "/**/.env" },
	{ "./**/.env", "/w[1]", "/**/.env" },
	{ "/a/b?/c/", "/a", "/b?/c/" },
	{ "/[id]/*/[x]", "/[id]", "/*/\\[x]" },
	{ "/a\\*b/\\\\", "/a*b/\\", "" },
	{ "\\~a/\\$b/c$", "/w[1]/~a/$b/c$", "" },
	{ "${tmp}/a", "/t/a", "" },
	{ "${STARS}/a", "/*/?/a", "" },
	{ "${SLASHED}", "/s", "" },
	{ "${SLASHED}a", "/s/a", "" },
	{ "${TILDE}", "/w[1]/~/a", "" },
	{ "${UNSET:-~/c}/*", "/h/c", "/*" },
	{ "${EMPTY:-${UNSET:-/x*}}", "/", "/x*" },
	{ "${SLASHED:-/x}/a", "/s/a", "" },
};

static void test_split(void **state)
{
	const struct split_case *row = *state;
	_cleanup_(tokens_clear) struct tokens tokens = { 0 };
	_cleanup_(glob_clear) struct glob glob = { 0 };
	_cleanup_free_ char *pattern = NULL;
	struct diag diag = { 0 };

	assert_int_equal(parse(row->text, &glob, &diag), 0);
	assert_string_equal(glob.prefix, row->prefix);
	assert_string_equal(glob.tail, row->tail);
	pattern = glob_pattern(glob.prefix, glob.tail);
	assert_int_equal(pattern_parse(pattern, &tokens), 0);
}

static const struct normal_case {
	const char *text;
	int prefix_length; /* or -1 if the text is not normal */
} normals[] = {
	{ "/a/.b", 5 }, { "/a/b/", 4 },	   { "/a/b*c/d?", 2 }, { "/**/.env", 0 },
	{ "/", -1 },	{ "a/b", -1 },	   { "/a//b", -1 },    { "/a/./b", -1 },
	{ "/a/.", -1 }, { "/*/../b", -1 }, { "/a\\*", -1 },    { "/*/[b]", -1 },
};

static void test_normal(void **state)
{
	const struct normal_case *row = *state;
	_cleanup_(glob_clear) struct glob glob = { 0 };
	_cleanup_free_ char *pattern = NULL;
	size_t length;

	assert_int_equal(glob_is_normal(row->text, &length), row->prefix_length >= 0);
	if (row->prefix_length < 0)
		return;
	assert_int_equal(length, row->prefix_length);
	assert_int_equal(glob_parse(row->text, "/w", &glob, NULL), 0);
	assert_string_equal(glob.tail, row->text + length);
	pattern = glob_pattern(glob.prefix, glob.tail);
	assert_string_equal(pattern, row->text);
}

static const struct error_case {
	const char *text;
	int error;
	const char *fix;
} errors[] = {
	{ "a/../b", -EINVAL, "${workspace}" },
	{ "/a/\\.\\.", -EINVAL, "${workspace}" },
	{ "${DOTS}", -EINVAL, "${workspace}" },
	{ "$HOME/a", -EINVAL, "${HOME}" },
	{ "~bob/a", -EINVAL, "in full" },
	{ "a\\", -EINVAL, "double" },
	{ "${A", -EINVAL, "'}'" },
	{ "${}", -EINVAL, "${NAME}" },
	{ "${A:-}/", -EINVAL, "fallback" },
	{ "${A:=b}", -EINVAL, "fallback" },
	{ "${git:-a}", -EINVAL, "remove" },
	{ "${UNSET}/a", -ENOENT, "${UNSET:-" },
	{ "${EMPTY}/a", -ENOENT, "${EMPTY:-" },
	{ "${worksapce}", -ENOENT, "${workspace}" },
	{ "${git}/a", -ENODATA, "" },
};

static void test_error(void **state)
{
	const struct error_case *row = *state;
	_cleanup_(diag_clear) struct diag diag = { 0 };
	struct glob glob = { 0 };

	assert_int_equal(parse(row->text, &glob, &diag), row->error);
	assert_contains(diag.fix, row->fix);
}

static const char *const literals[] = { "/a*?/[b]", "/a\\", "/${HOME}/$x", "/a b/\n\xff" };

static void test_escape(void **state)
{
	const char *literal = *(const char **)*state;
	_cleanup_free_ char *text = variables_escape(literal);

	test_split(&(void *){ &(struct split_case){ text, literal, "" } });
}

static const struct tail_case {
	const char *name, *text, *path, *tails;
} tails[] = {
	{ "a name anywhere", "**/.env", "/a/b/.env", "[]" },
	{ "another name", "**/.env", "/a/b/data", "" },
	{ "a name on the way", "**/keys/*.pem", "/a/keys", "[/*.pem]" },
	{ "a star on the way", "/a/*/key", "/a/b", "[/key]" },
	{ "matched further up", "/a/*", "/a/b/c", "" },
	{ "outside the prefix", "/a/*", "/b/c", "" },
	{ "directories only", "/a/b*/", "/a/bc", "[/]" },
};

static void test_tails(void **state)
{
	const struct tail_case *row = *state;
	_cleanup_(glob_clear) struct glob glob = { 0 };
	_cleanup_(strv_clear) struct strv found = { 0 };
	_cleanup_(buf_clear) struct buf text = { 0 };

	assert_int_equal(parse(row->text, &glob, &(struct diag){ 0 }), 0);
	glob_tails_after(&glob, row->path, &found);
	vec_foreach(tail, &found)
		buf_addf(&text, "[%s]", *tail);
	assert_string_equal(text.at ?: "", row->tails);
}

int main(void)
{
	clearenv();
	setenv("STARS", "/*/?", 1);
	setenv("SLASHED", "/s/", 1);
	setenv("TILDE", "~/a", 1);
	setenv("DOTS", "/a/..", 1);
	setenv("EMPTY", "", 1);
	return rows_run(splits, test_split) + rows_run(normals, test_normal) +
	       rows_run(errors, test_error) + rows_run(literals, test_escape) +
	       rows_run(tails, test_tails);
}
