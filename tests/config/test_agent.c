/* From a command and the agent's settings to the plan. */
#include <fnmatch.h>

#include "config/layers/launch.h"
#include "config/parse/toml.h"
#include "support/playground.h"
#include "support/rows.h"

#define INSTALL                                                                                \
	"put() { install -D /dev/null ~/$1; }; mkdir ~/bin ~/.claude ~/.codex; "               \
	"put lib/node_modules/@openai/codex/bin/codex.js; put share/claude/versions/2.0.1; "   \
	"put lib/node_modules/@anthropic-ai/claude-code/cli.js; put bin/node; put bin/other; " \
	"put ws/claude; ln -s ../lib/node_modules/@openai/codex/bin/codex.js ~/bin/codex; "    \
	"ln -s codex ~/bin/cx; ln -s ../share/claude/versions/2.0.1 ~/bin/cc; "
#define PROVIDERS                                                          \
	"printf '%s\\n' 'model_provider = \"a\"' '[model_providers.a]' "   \
	"'base_url = \"https://a.example.org/v1\"' 'env_key = \"A_KEY\"' " \
	"'[model_providers.b]' 'base_url = \"http://b.example.org:81\"' "  \
	"'env_key = \"*\"' >~/.codex/config.toml; "
#define CODEX_HOOKS "-c hooks.PreToolUse=* -c hooks.state={*}}"
#define TRUST(level)                                                                      \
	"-c features.daemon_auto_start=false -c projects={\"*/ws\"={trust_level=\"" level \
	"\"}} " CODEX_HOOKS
#define HOOKS "--settings {\"hooks\":*\"cordon hook\"*}}"

static const struct launch {
	const char *name, *script, *profile;
	char *command[7];
	/* A glob for what is run in its place, or NULL if that is the command itself. */
	const char *run;
	const char *allowed, *refused, *note;
} launches[] = {
	{ "by name", .command = { "claude", "-p" }, "claude " HOOKS " -p", "env ANTHROPIC_API_KEY",
	  "env OPENAI_API_KEY" },
	{ "through two links", .command = { "cx", "exec" }, "cx " TRUST("trusted") " exec" },
	{ "a link to a version", .command = { "cc" }, "cc " HOOKS },
	{ "node and a script",
	  .command = { "node", "-r", "x", "../lib/node_modules/@anthropic-ai/claude-code/cli.js" },
	  "node -r x *cli.js " HOOKS },
	{ "node and a link", .command = { "node", "../bin/cx", "a" },
	  "node ../bin/cx " TRUST("trusted") " a" },
	{ "npx and a version", .command = { "npx", "-y", "@openai/codex@1.0", "a" },
	  "npx -y @openai/codex@1.0 " TRUST("trusted") " a" },
	{ "npx and a package's command", .command = { "npx", "-p", "@google/gemini-cli", "gemini" },
	  "npx -p @google/gemini-cli gemini" },
	{ "a package that starts alike", .command = { "npx", "@openai/codex-sdk" } },
	{ "an argument of another program", .command = { "other", "claude" },
	  .refused = "read ../.claude.json" },
	{ "a script given inline", .command = { "node", "-e", "claude" } },
	{ "options alone", .command = { "npx", "-p" } },
	{ "none adds nothing", .profile = "none", .command = { "codex" },
	  .refused = "connect api.openai.com:443" },
	{ "-p adds no arguments to a wrapper", PROVIDERS, "codex", .command = { "other" },
	  .allowed = "connect a.example.org:443" },
	{ "strict runs the package", .profile = "strict", .command = { "codex" },
	  "codex " TRUST("untrusted"), "exec ../lib/node_modules/@openai/codex-linux-x64/codex",
	  "exec ../bin/other" },
	{ "strict runs the interpreter", .profile = "strict", .command = { "codex" }, "*",
	  "exec ../bin/node", "read ../lib/a" },
	{ "strict runs no agent of the repository", .profile = "strict", .command = { "./claude" },
	  "*", .refused = "exec ./claude" },
	{ "a repository's link names no agent", "ln -s ../bin/cc build.js",
	  .command = { "node", "build.js" }, .refused = "read ../.claude.json" },
	{ "nor does it choose what strict runs", "ln -s ../bin/other codex", "strict",
	  .command = { "./codex" }, "*", .refused = "exec ../bin/other" },
	{ "what the user chose stands",
	  "printf '[projects.\"%s\"]\\ntrust_level=\"untrusted\"' $PWD >~/.codex/config.toml",
	  .command = { "codex", "--no-daemon" }, "codex " CODEX_HOOKS " --no-daemon" },
	{ "the selected provider", PROVIDERS, .command = { "codex" }, "*", "env A_KEY",
	  "connect b.example.org:81" },
	{ "a provider by -c", PROVIDERS, .command = { "codex", "exec", "-c", "model_provider=b" },
	  "*", "connect b.example.org:81", "env A_KEY" },
	{ "a provider by a profile",
	  PROVIDERS "echo 'model_provider=\"b\"' >~/.codex/w.config.toml",
	  .command = { "codex", "--profile=w" }, "*", "connect b.example.org:81",
	  "connect a.example.org:443" },
	{ "settings in the workspace", PROVIDERS "mv ~/.codex in; ln -s ws/in ~/.codex",
	  .command = { "codex" }, "*", .refused = "env A_KEY", "lies in the workspace" },
	{ "broken TOML", "echo 'a = [' >~/.codex/config.toml", .command = { "codex" }, "*",
	  .note = "invalid TOML" },
	{ "a FIFO", "mkfifo ~/.codex/config.toml", .command = { "codex" }, "*",
	  .note = "not a regular file" },
	{ "a base URL in settings with a BOM",
	  "printf '\\357\\273\\277{\"env\": {\"ANTHROPIC_BASE_URL\": \"http://u:p@[::1]:81/\"}}\\r\\n' "
	  ">~/.claude/settings.json",
	  .command = { "claude" }, "*", "connect [::1]:81", "connect [::1]:82" },
	{ "a base URL of many hosts",
	  "echo '{\"env\": {\"ANTHROPIC_BASE_URL\": \"https://*.example.org\"}}' >~/.claude/settings.json",
	  .command = { "claude" }, "*", .refused = "connect a.example.org:443", "opens nothing" },
	{ "broken JSON", "echo '{' >~/.claude/settings.json", .command = { "claude" }, "*",
	  .note = "invalid JSON" },
};

static void test_launch(void **state)
{
	const struct launch *row = *state;
	_cleanup_free_ char *script = xasprintf(INSTALL "%s", row->script ?: ""), *path = NULL;
	const char *profiles[] = { row->profile };
	const struct policy_options options = { .profiles = { profiles, !!row->profile, 1 },
						.command = row->command };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_(buf_clear) struct buf run = { 0 };

	playground_reset(script);
	path = xasprintf("/nonexistent:%s/bin", getenv("HOME"));
	setenv("PATH", path, 1);
	setenv("A_KEY", "a", 1);
	assert_int_equal(plan_load(&options, PLAN_EXAMPLE_TMP, &plan, &diag), 0);
	setenv("PATH", "/usr/bin:/bin", 1);

	for (char **word = plan.command.at; word && *word; word++)
		buf_addf(&run, "%s%s", run.count ? " " : "", *word);
	if (fnmatch(row->run ?: "", run.at ?: "", 0) != 0 || !row->run != !run.at)
		fail_msg("it runs: %s", run.at ?: "the command");
	if (row->allowed)
		assert_int_equal(playground_judge(&plan, row->allowed), VERDICT_ALLOW);
	if (row->refused)
		assert_int_not_equal(playground_judge(&plan, row->refused), VERDICT_ALLOW);
	if (row->note)
		assert_contains(plan.notes.count ? plan.notes.at[0].message : "", row->note);
	else
		assert_int_equal(plan.notes.count, 0);
}

/* Each is searched for the key a.b. */
static const struct document_case {
	const char *name, *text, *value;
	bool invalid;
} documents[] = {
	{ "a table", "# x\n[ a ] # y\nb = 'c\\d' # z\n", "c\\d", false },
	{ "dotted and quoted keys", "\"a\" . 'b' = \"\\u00e9\\t\\\"\"", "\u00e9\t\"", false },
	{ "an inline table", "a = { x = 1, b = \"c\" }", "c", false },
	{ "a dot within a key", "\"a.b\" = 'c'", NULL, false },
	{ "a table within a string", "x = '''\n[a]\nb = 'c''''\n", NULL, false },
	{ "a long string", "a.b = \"\"\"\nc\\\n  d\"\"\"\"", "cd\"", false },
	{ "after other values",
	  "x = [ # ]\n[1, ']'],\n{y = 2},\n]\nt = 1979-05-27 07:32:00\na.b = ''", "", false },
	{ "an array of tables", "[[a]]\nb = 'c'", NULL, false },
	{ "what precedes a mistake", "a.b = 'c'\nx = \"\\", "c", true },
	{ "two values", "x = 'a' 'b'", NULL, true },
	{ "no value", "x =\n", NULL, true },
	{ "too deep", "x = [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]",
	  NULL, true },
};

static void test_document(void **state)
{
	const struct document_case *row = *state;
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_(strv_clear) struct strv toml = { 0 };
	_cleanup_free_ char *quoted = toml_quote(row->text), *line = xasprintf("q = %s", quoted);

	assert_int_equal(toml_read(&toml, "f", row->text, &diag), row->invalid ? -EINVAL : 0);
	assert_string_equal(toml_find(&toml, "a" TOML_DOT "b") ?: "absent", row->value ?: "absent");
	assert_int_equal(toml_read(&toml, "f", line, &diag), 0);
	assert_string_equal(toml_find(&toml, "q"), row->text);

	/* The sanitizers check that no truncation is read past its end. */
	for (size_t i = 0; row->text[i]; i++) {
		_cleanup_free_ char *start = xstrndup(row->text, i);

		toml_read(&toml, "f", start, &diag);
	}
}

int main(void)
{
	return rows_run(launches, test_launch) + rows_run(documents, test_document);
}
