#include "base/buf.h"
#include "config/parse/document.h"
#include "support/rows.h"

#define BYTES(text) text, sizeof(text) - 1

static const struct reading_case {
	const char *name, *bytes;
	size_t length;
	const char *rules;
} readings[] = {
	{ "block list", BYTES("read:\n  deny:\n    - a\n    - b\n"), "a b " },
	{ "flow list", BYTES("read: {deny: [a, b,]}\n"), "a b " },
	{ "JSON", BYTES("{\"version\": 1, \"read\": {\"deny\": [\"a\"]}}"), "a " },
	{ "CRLF", BYTES("read:\r\n  deny:\r\n    - a\r\n"), "a " },
	{ "CR", BYTES("read:\r  deny:\r    - a\r"), "a " },
	{ "BOM", BYTES("\xef\xbb\xbfread: {deny: [a]}"), "a " },
	{ "a BOM alone", BYTES("\xef\xbb\xbf"), "" },
	{ "a BOM alone in UTF-16", BYTES("\xff\xfe"), "" },
	{ "UTF-16LE",
	  BYTES("\xff\xfe"
		"e\0n\0v\0:\0 \0{\0d\0e\0n\0y\0:\0 \0\xe9\0}\0"),
	  "\u00e9 " },
	{ "UTF-16BE with a pair",
	  BYTES("\xfe\xff\0e\0n\0v\0:\0 \0{\0d\0e\0n\0y\0:\0 \xd8\x3d\xde\x00\0}"), "\U0001f600 " },
	{ "document markers", BYTES("---\nread: {deny: [a]}\n...\n"), "a " },
	{ "a stray final marker", BYTES("read: {deny: [a]}\n---\n"), "a " },
	{ "empty file", BYTES(""), "" },
	{ "only a comment", BYTES("# nothing\n"), "" },
	{ "empty sections", BYTES("extends:\nread:\nwrite: {}\nexec: ~\nconnect: []\nenv: null"),
	  "" },
	{ "empty lists", BYTES("read: {deny: [], allow: null}\nenv:\n  deny: ~\n  set:\n"), "" },
	{ "one string for a list", BYTES("read:\n  deny: ~/a\n"), "~/a " },
	{ "one mapping for a list", BYTES("read:\n  deny: {match: a, except: b}\n"), "a-b " },
	{ "a list to match", BYTES("read: {deny: [{match: [a, b], except: [c]}]}"), "a-c b-c " },
	{ "a bare tilde is home", BYTES("read:\n  deny: ~\n  ask: [~]\n"), "~ ~ " },
	{ "words that YAML has types for", BYTES("read: {deny: [no, 007, 1e3]}"), "no 007 1e3 " },
	{ "a space in a name", BYTES("read:\n  deny: ~/My Documents # mine\n"), "~/My Documents " },
	{ "tabs that carry no meaning", BYTES("read:\t\n\t\n\t# c\n  deny:\t[a]\t\n"), "a " },
};

static void test_reading(void **state)
{
	const struct reading_case *row = *state;
	_cleanup_(document_clear) struct document document = { 0 };
	_cleanup_(buf_clear) struct buf rules = { 0 };
	struct diag diag = { 0 };

	if (document_parse("f", row->bytes, row->length, &document, &diag) < 0)
		fail_msg("%u:%u: %s", diag.line, diag.column, diag.message);
	vec_foreach(clause, &document.clauses) {
		buf_add_str(&rules, clause->match);
		for (size_t i = 0; i < clause->except_count; i++)
			buf_addf(&rules, "-%s", clause->except[i].text);
		buf_add_char(&rules, ' ');
	}
	assert_string_equal(rules.at ?: "", row->rules);
}

static const struct error_case {
	const char *name, *bytes;
	size_t length;
	const char *error, *fix;
} errors[] = {
	{ "unknown class", BYTES("version: 1\nraed: {}"), "2:1: unknown key", "'read'" },
	{ "unknown list", BYTES("read:\n  alow: [a]"), "2:3: unknown key", "'allow'" },
	{ "unknown key in a rule", BYTES("read: {deny: [{macth: a}]}"), "1:16: unknown",
	  "'match'" },
	{ "unindented list", BYTES("read:\ndeny: [a]"), "2:1: unknown key", "indent it" },
	{ "unknown verdict", BYTES("read: {default: denied}"), "1:17: unknown verdict", "deny" },
	{ "set outside env", BYTES("read: {set: {}}"), "1:8: unknown key", "" },
	{ "duplicate class", BYTES("read: {}\nenv: {}\nread: {}"), "3:1: duplicate", "line 1" },
	{ "duplicate variable", BYTES("env: {set: {A: b, A: c}}"), "1:19: duplicate", "line 1" },
	{ "list for a class", BYTES("read: [a]"), "1:7: expected a mapping", "'deny:'" },
	{ "list for a policy", BYTES("- a"), "1:1: expected a mapping", "read:" },
	{ "no default", BYTES("read:\n  default:\n"), "2:11: expected a verdict", "deny" },
	{ "no match", BYTES("read: {deny: [{why: x}]}"), "1:15: this rule has no", "match" },
	{ "empty entry", BYTES("read:\n  deny:\n    -\n"), "3:6: an empty entry", "remove" },
	{ "ask in env", BYTES("env: {ask: [A]}"), "1:7: 'env' has no 'ask'", "deny" },
	{ "env asks by default", BYTES("env: {default: ask}"), "1:16: 'env' has no", "deny" },
	{ "no value", BYTES("env: {set: {A: }}"), "expected text", "\"\"" },
	{ "bad git key", BYTES("env: {git_config: {a: b}}"), "1:20: not a git", "section" },
	{ "later version", BYTES("version: 2"), "1:10: this release", "version: 1" },
	{ "a managed key", BYTES("monitor: true"), "1:1: only a managed file", "remove" },
	{ "unquoted host", BYTES("connect:\n  allow: [*.example.org]"), "2:11: YAML",
	  "\"*.example.org\"" },
	{ "unquoted levels", BYTES("read:\n  deny:\n    - **/.env\n"), "3:7: YAML", "\"**/.env\"" },
	{ "unquoted suffix", BYTES("env: {deny: [*_TOKEN]}"), "1:14: YAML", "\"*_TOKEN\"" },
	{ "IPv6 in a block", BYTES("connect:\n  allow:\n    - [::1]:80\n"), "3:7: YAML",
	  "\"[::1]:80\"" },
	{ "IPv6 in a flow", BYTES("connect: {allow: [[::1]:80]}"), "1:19: YAML", "\"[::1]:80\"" },
	{ "longer IPv6", BYTES("connect:\n  allow: [2001:db8::1]:80\n"), "2:10: YAML",
	  "\"[2001:db8::1]:80\"" },
	{ "variable in a flow", BYTES("read: {deny: [${workspace}/a]}"), "1:15: YAML",
	  "\"${workspace}/a\"" },
	{ "later variable", BYTES("read: {deny: [a, b/${X}]}"), "1:18: YAML", "\"b/${X}\"" },
	{ "anchor", BYTES("read: &a {}"), "1:7: YAML", "quotes" },
	{ "tag", BYTES("read: {deny: [!!str a]}"), "1:15: YAML", "remove it" },
	{ "negation", BYTES("read:\n  deny:\n    - !keep\n"), "3:7: YAML", "except" },
	{ "tab", BYTES("read:\n\tdeny: [a]"), "2:1: YAML does not allow a tab", "spaces" },
	{ "two documents", BYTES("read: {}\n---\nenv: {}"), "2:1: a second", "extends" },
	{ "NUL", BYTES("read:\n  d\0"), "2:4: a NUL", "UTF-8" },
	{ "escaped NUL", BYTES("read: {deny: [\"a\\0b\"]}"), "1:15: this text holds", "remove" },
	{ "UTF-16 without its mark", BYTES("r\0e\0"), "1:2: a NUL byte, as in UTF-32 or in UTF-16",
	  "UTF-8" },
	{ "half a pair in UTF-16", BYTES("\xff\xfer\0\x3d\xd8r\0"), "1:2: invalid UTF-16",
	  "UTF-8" },
	{ "Latin-1", BYTES("read:\n  deny: [caf\xe9]\n"), "2:", "UTF-8" },
	{ "YAML escape", BYTES("read: {deny: [\"a\\*\"]}"), "1:17: a backslash", "single quotes" },
	{ "open quote", BYTES("read:\n  deny: \"a\n"), "2:9: this quote", "closing" },
	{ "open list", BYTES("read:\n  deny: [a\nenv: {}"), "invalid YAML", "bracket" },
	{ "no dashes", BYTES("read:\n  deny:\n    ~/a\n    ~/b\n"), "3:5: this entry runs",
	  "'- '" },
	{ "uneven dashes", BYTES("read:\n  deny:\n  - a\n   - b\n"), "3:5: this entry runs",
	  "alike" },
	{ "no brackets", BYTES("read:\n  deny: a, b\n"), "2:9: this reads as one", "[a, b]" },
	{ "no comma", BYTES("read: {deny: [~/a ~/b]}"), "1:15: this reads as one", "[a, b]" },
	{ "no space after a dash", BYTES("read:\n  deny:\n    -a\n"), "3:5: this entry", "space" },
	{ "curly quotes", BYTES("read: {deny: [\u201ca\u201d]}"), "1:15: YAML does not",
	  "straight" },
	{ "no-break space", BYTES("read: {deny: [a\u00a0]}"), "1:15: this entry", "remove" },
	{ "no-break space after a key", BYTES("version:\u00a01\nread: {}"), "1:9: invalid",
	  "ordinary" },
	{ "Markdown fence", BYTES("```yaml\nread: {}\n```"), "1:1: a Markdown", "remove" },
	{ "deep nesting", BYTES("read: [[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]"), "1:22: nested",
	  "flat" },
};

static void test_error(void **state)
{
	const struct error_case *row = *state;
	_cleanup_(document_clear) struct document document = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_free_ char *error = NULL;

	assert_int_equal(document_parse("f", row->bytes, row->length, &document, &diag), -EINVAL);
	error = xasprintf("%u:%u: %s", diag.line, diag.column, diag.message);
	assert_string_equal(diag.file, "f");
	assert_contains(error, row->error);
	assert_contains(diag.fix, row->fix);
}

int main(void)
{
	return rows_run(readings, test_reading) + rows_run(errors, test_error);
}
