
#include "base/escape.h"
#include "support/rows.h"

static const struct escape_case {
	const char *name, *bytes, *terminal, *utf8, *shell;
} escapes[] = {
	{ "plain", "/a/b.c", "/a/b.c", "/a/b.c", "/a/b.c" },
	{ "empty", "", "", "", "''" },
	{ "space and quote", "it's a", "it's a", "it's a", "'it'\\''s a'" },
	{ "backslash", "a\\b", "a\\b", "a\\\\b", "'a\\b'" },
	{ "valid UTF-8", "caf\u00e9", "caf\u00e9", "caf\u00e9", "'caf\u00e9'" },
	{ "escape sequence", "\033[2J", "\\x1b[2J", "\033[2J", "$'\\x1b[2J'" },
	{ "newline and quote", "'\n", "'\\x0a", "'\n", "$'\\'\\x0a'" },
	{ "DEL", "\x7f", "\\x7f", "\\x7f", "$'\\x7f'" },
	{ "C1 control", "\xc2\x9b", "\\xc2\\x9b", "\xc2\x9b", "$'\\xc2\\x9b'" },
	{ "zero width", "\u200b", "\\xe2\\x80\\x8b", "\u200b", "$'\\xe2\\x80\\x8b'" },
	{ "overlong", "\xc0\xaf", "\\xc0\\xaf", "\\xc0\\xaf", "$'\\xc0\\xaf'" },
	{ "surrogate", "\xed\xa0\x80", "\\xed\\xa0\\x80", "\\xed\\xa0\\x80", "$'\\xed\\xa0\\x80'" },
	{ "cut short", "\xe2\x80", "\\xe2\\x80", "\\xe2\\x80", "$'\\xe2\\x80'" },
};

static void test_escape(void **state)
{
	const struct escape_case *row = *state;
	_cleanup_free_ char *terminal = escape_terminal(row->bytes);
	_cleanup_free_ char *utf8 = escape_utf8(row->bytes), *back = unescape_utf8(utf8);
	_cleanup_free_ char *shell = escape_shell(row->bytes);

	assert_string_equal(terminal, row->terminal);
	assert_string_equal(utf8, row->utf8);
	assert_string_equal(back, row->bytes);
	assert_string_equal(shell, row->shell);
}

static const char *const malformed[] = { "\\", "\\n", "\\x4", "\\xzz", "a\\x00b" };

static void test_malformed(void **state)
{
	assert_null(unescape_utf8(*(const char **)*state));
}

static const char *const invisible[] = { "\u00ad",    "\u034f",	    "\u115f",	  "\u17b5",
					 "\u180e",    "\u206f",	    "\u3164",	  "\ufe0f",
					 "\uffa0",    "\U0001d173", "\U000e0000", "\U000e0041",
					 "\U000e0fff" };

static void test_invisible(void **state)
{
	const char *bytes = *(const char **)*state;
	_cleanup_free_ char *terminal = escape_terminal(bytes), *back = unescape_utf8(terminal);

	assert_int_equal(strlen(terminal), strlen(bytes) * strlen("\\xNN"));
	assert_string_equal(back, bytes);
}

int main(void)
{
	return rows_run(escapes, test_escape) + rows_run(malformed, test_malformed) +
	       rows_run(invisible, test_invisible);
}
