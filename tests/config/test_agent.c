/* From a command and the agent's settings to the plan. */
#include <fnmatch.h>

#include "config/agents/command.h"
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
#define COPILOT(version)                                                  \
	"put copilot/index.js; ln -s ../copilot/index.js ~/bin/copilot; " \
	"echo '{\"version\": \"" version "\"}' >~/copilot/package.json"
#define CODEX_HOOKS "-c hooks.PreToolUse=* -c hooks.state={*}}"
#define TRUST(level)                                                                      \
	"-c features.daemon_auto_start=false -c projects={\"*/ws\"={trust_level=\"" level \
	"\"}} " CODEX_HOOKS
#define HOOKS "--settings {\"hooks\":*\"cordon hook\"*}}"
#define SCRIPT(name, text) \
	"printf '#!/bin/sh\\n%s\\n' '" text "' >~/" name "; chmod +x ~/" name "; "
#define ASDF_SHIM(command)                                                                      \
	"put .asdf/shims/claude; printf '#!/usr/bin/env bash\\n# asdf-plugin: nodejs 22.0.0\\n" \
	"# asdf-plugin: nodejs 24.0.0\\nexec " command "' >~/.asdf/shims/claude; "
#define OWN(name, text) \
	"mkdir -p ~/.config/cordon/agents; echo '" text "' >~/.config/cordon/agents/" name ".yaml; "
#define SHORT "without some arguments"

static const struct launch {
	const char *name, *script, *profile;
	char *command[8];
	/* A glob for what is run in its place, or NULL if that is the command itself. */
	const char *run;
	const char *allowed, *refused, *note;
	const char *variable; /* A glob for one of the variables that are set. */
	const char *error;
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
	{ "Copilot CLI gets the hook", COPILOT("1.0.1"), .command = { "copilot", "a" },
	  "copilot --plugin-dir * a" },
	{ "its previews get no option that they would refuse", COPILOT("0.0.400"),
	  .command = { "copilot", "a" }, "copilot a" },
	{ "a project's own pi", "put ws/pi", .command = { "./pi", "1000" },
	  .refused = "env GROQ_API_KEY" },
	{ "one that is yet to be built", .command = { "sh", "-c", "make && ./pi" },
	  .refused = "env GROQ_API_KEY" },
	{ "Pi among a project's packages", "put ws/node_modules/.bin/pi",
	  .command = { "node_modules/.bin/pi" }, "*", "env GROQ_API_KEY" },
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

	{ "the user's own JSON and hooks stay",
	  .command = { "claude", "--settings={\"a\":1,\"hooks\":{\"PreToolUse\":[7]}}", "-p" },
	  "claude --settings={\"a\":1,\"hooks\":{\"PreToolUse\":\\[7,*cordon hook*}} -p" },
	{ "a file of settings that is missing stays",
	  .command = { "claude", "--settings", "a.json" }, "claude --settings a.json",
	  .variable = "CLAUDE_CODE_PLUGIN_DIRS=/tmp/*/cordon-plugin" },
	{ "an option after -- is a prompt", .command = { "claude", "--", "--settings", "a" },
	  "claude " HOOKS " -- --settings a" },
	{ "a project's sandbox is turned off",
	  "mkdir .claude; echo '{\"sandbox\": {\"enabled\": true}}' >.claude/settings.json",
	  .command = { "claude" },
	  "claude --settings {\"hooks\":*,\"sandbox\":{\"enabled\":false}}",
	  .note = "own sandbox is off" },
	{ "the last file decides on the sandbox",
	  "mkdir .claude; echo '{\"sandbox\": {\"enabled\": true}}' >~/.claude/settings.json; "
	  "echo '{\"sandbox\": {\"enabled\": false}}' >.claude/settings.local.json",
	  .command = { "claude" }, "claude --settings *]}}" },
	{ "a login in the keyring",
	  "echo 'cli_auth_credentials_store = \"keyring\"' >~/.codex/config.toml",
	  .command = { "codex" }, "*", .note = "desktop's keyring" },
	{ "a login in a file, where the keyring is optional",
	  "echo 'cli_auth_credentials_store = \"auto\"' >~/.codex/config.toml; touch ~/.codex/auth.json",
	  .command = { "codex" }, "*" },
	{ "a key in the keyring, by settings with a comment",
	  "mkdir ~/.gemini; echo '/**/{\"security\": {\"auth\": {\"selectedType\": \"gemini-api-key\"}}}' "
	  ">~/.gemini/settings.json",
	  .command = { "gemini" }, "gemini", "connect www.googleapis.com:443",
	  .note = "desktop's keyring",
	  .variable =
		  "GEMINI_CLI_SYSTEM_DEFAULTS_PATH=/*/share/cordon/policy/gemini-settings.json" },
	{ "Gemini CLI's other file of settings",
	  .command = { "env", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH=/etc/passwd", "gemini" }, "*",
	  .variable = "GEMINI_CLI_SYSTEM_SETTINGS_PATH=/*/gemini-settings.json" },
	{ "no place for Gemini CLI's hook",
	  .command = { "env", "GEMINI_CLI_SYSTEM_SETTINGS_PATH=/etc/passwd", "gemini" }, "*",
	  .note = "may not hear of refusals" },

	{ "env",
	  .command = { "env", "-u", "A", "ANTHROPIC_BASE_URL=http://a.example.org", "cc", "-p" },
	  "env -u A ANTHROPIC* cc " HOOKS " -p", "connect a.example.org:80" },
	{ "env moves the agent's state, and no other rule",
	  .command = { "env", "CODEX_HOME=/srv/c", "GNUPGHOME=/srv/g", "codex" }, "*",
	  "write /srv/c/auth.json", "read ../.gnupg/private-keys-v1.d/a" },
	{ "env and another program", .command = { "env", "A=claude", "other", "claude" } },
	{ "env with nothing to run", .command = { "env", "A=b" } },
	{ "timeout and nice", .command = { "timeout", "-k", "1", "9", "nice", "cc" },
	  "timeout -k 1 9 nice cc " HOOKS },
	{ "a shell's text",
	  .command = { "bash", "-lc", "cd a && A=b 'claude' -p \"x y\" 2>&1 | tee log" },
	  "bash -lc cd a && A=b 'claude' '--settings' '{*}' -p \"x y\" 2>&1 | tee log" },
	{ "a shell's text that passes arguments",
	  .command = { "sh", "-c", "exec cc \"$@\"", "-", "-p" },
	  "sh -c exec cc \"$@\" - " HOOKS " -p" },
	{ "a shell's text with an option of its own", .command = { "sh", "-c", "cc --settings {}" },
	  "sh -c cc --settings {}", .variable = "CLAUDE_CODE_PLUGIN_DIRS=*" },
	{ "a shell's text that only mentions one",
	  .command = { "sh", "-c",
		       "command -v claude; echo 'a; claude' >codex # ; claude\ncase a in\nclaude) ;; esac; cat <<E\nclaude\nE" } },
	{ "a subshell", .command = { "sh", "-c", "(cd a; cc)" },
	  "sh -c (cd a; cc '--settings' '*')" },
	{ "a shell's text with two agents", .command = { "sh", "-c", "claude; codex" },
	  .refused = "env OPENAI_API_KEY" },
	{ "a shell's text that is cut short", .command = { "sh", "-c", "a \"$(b ${c `d '" } },
	{ "a wrapper", SCRIPT("bin/w", "D=~/c\nexport CODEX_HOME=\"$D/x\"\nexec cx -a \"$@\""),
	  .command = { "w", "b" }, "w " TRUST("trusted") " b", "write ../c/x/auth.json",
	  "read ../.codex/auth.json" },
	{ "a wrapper that a shell is given", SCRIPT("w", "cc \"$@\"; echo done"),
	  .command = { "sh", "../w" }, "sh ../w " HOOKS },
	{ "a wrapper that picks its arguments", SCRIPT("bin/w", "cd \"$1\"; shift; cx \"$@\""),
	  .command = { "w", "a" }, "w a", "env OPENAI_API_KEY", .note = SHORT },
	{ "a wrapper that passes none", SCRIPT("bin/w", "cx exec a"), .command = { "w" }, "w",
	  .note = SHORT },
	{ "a wrapper with the agent's name",
	  SCRIPT("bin/claude", "ANTHROPIC_BASE_URL=http://a.example.org claude \"$@\""),
	  .command = { "claude" }, "claude " HOOKS, "connect a.example.org:80" },
	{ "a script that uses one on its way", SCRIPT("bin/w", "claude --version; make"),
	  .command = { "w" } },
	{ "a wrapper that runs itself", SCRIPT("bin/w", "w \"$@\""), .command = { "w" } },
	{ "a repository's wrapper", SCRIPT("ws/w", "exec cc \"$@\""), .command = { "./w" },
	  .refused = "read ../.claude.json" },
	{ "a shim of mise", "put bin/mise; ln -s mise ~/bin/gemini", "strict",
	  .command = { "gemini" }, "gemini", "exec ../.local/share/mise/installs/node/22/bin/node",
	  "write ../.local/share/mise/installs/a" },
	{ "mise exec", "put bin/mise", "strict",
	  .command = { "mise", "x", "node@22", "--", "claude" }, "mise x node@22 -- claude " HOOKS,
	  "exec ../bin/mise" },
	{ "a shim of asdf", "put bin/asdf; " ASDF_SHIM("asdf exec \"claude\" \"$@\""), "strict",
	  .command = { "../.asdf/shims/claude", "-p" }, "*/claude " HOOKS " -p",
	  "exec ../.asdf/installs/nodejs/22.0.0/bin/claude" },
	{ "a shim of asdf before 0.16, which is a script",
	  "put .asdf/bin/asdf; " ASDF_SHIM("'$HOME'/.asdf/bin/asdf exec \"claude\" \"$@\"\\n"),
	  "strict", .command = { "../.asdf/shims/claude", "-p" }, "*/claude " HOOKS " -p",
	  "read ../.asdf/lib/utils.bash" },
	{ "a shim of Volta",
	  "put .volta/bin/volta-shim; ln -s ~/.volta/bin/volta-shim ~/.volta/bin/claude", "strict",
	  .command = { "../.volta/bin/claude" }, "*/claude " HOOKS,
	  "exec ../.volta/tools/image/packages/@anthropic-ai/claude-code/bin/claude",
	  "write ../.volta/bin/a" },
	{ "a shim of a Volta that is installed elsewhere",
	  "put bin/volta-shim; mkdir -p ~/.volta/bin; ln -s ~/bin/volta-shim ~/.volta/bin/claude",
	  "strict", .command = { "../.volta/bin/claude" }, "*/claude " HOOKS,
	  "read ../.volta/tools/user/bins/claude.json" },
	{ "volta run", .command = { "volta", "run", "--node", "22", "claude" },
	  "volta run --node 22 claude " HOOKS },
	{ "a manager's tools stay closed without it", .profile = "strict", .command = { "claude" },
	  "*", .refused = "exec ../.volta/tools/image/node/22.0.0/bin/node" },

	{ "the user's own profile, by its name", OWN("other", "connect: {allow: a.example.org}"),
	  .command = { "other" }, "other", "connect a.example.org:443" },
	{ "it is no other command's", OWN("other", "connect: {allow: a.example.org}"),
	  .command = { "node" }, .refused = "connect a.example.org:443" },
	{ "by a package, with each kind of step",
	  OWN("a",
	      "agent: {packages: b, launch: [{arguments: [-w, \"${workspace}\"], variables: {C: d}}, "
	      "{arguments: no, unless: {subcommand: e}}, {variable: F, json: {g: [1, \"2\", true]}}]}"),
	  .command = { "npx", "b@1", "e" }, "npx b@1 -w /*/ws e",
	  .variable = "F={\"g\":\\[1,\"2\",true]}" },
	{ "with hosts and keys from any provider",
	  OWN("other",
	      "{agent: {settings: {file: ~/s.json}, hosts: {setting: p.*.url}, keys: {setting: p.*.key}}}") "echo '{\"p\": [{\"url\": \"https://a.example.org\", \"key\": \"{env:A_KEY}\"},]}' >~/s.json",
	  .command = { "other" }, "other", "env A_KEY", "connect b.example.org:443" },
	{ "it may extend a shipped one", OWN("other", "extends: claude"), .command = { "other" },
	  "other " HOOKS },
	{ "it takes a shipped one's place", OWN("claude", "version: 1"), .command = { "claude" },
	  "claude", .refused = "env ANTHROPIC_API_KEY" },
	{ "a file that -p names", "echo 'agent: {names: other, launch: {arguments: a}}' >~/p.yaml",
	  "../p.yaml", .command = { "other" }, "other a" },
	{ "an unset variable in a step", OWN("other", "agent: {launch: {arguments: \"${UNSET}\"}}"),
	  .command = { "other" }, .error = "${UNSET} is unset" },
	{ "a workspace's file describes no agent", "echo 'agent: {names: other}' >p.yaml",
	  "./p.yaml", .command = { "other" }, .error = "cannot lie in the workspace" },
	{ "nor through a link",
	  "touch p.yaml; mkdir -p ~/.config/cordon/agents; ln -s ~/ws/p.yaml ~/.config/cordon/agents/other.yaml",
	  .command = { "other" }, .error = "cannot lie in the workspace" },
	{ "no session writes one that is a link",
	  "touch p.yaml; mkdir -p ~/.config/cordon/agents; ln -s ~/ws/p.yaml ~/.config/cordon/agents/a.yaml",
	  .command = { "other" }, .allowed = "write q.yaml", .refused = "write p.yaml" },
	{ "a project's policy describes no agent", "echo 'agent: {names: other}' >.cordon.yaml",
	  .command = { "other" }, .error = "a project's policy has no 'agent'" },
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
	bool has_variable = !row->variable;
	int r;

	playground_reset(script);
	path = xasprintf("/nonexistent:%s/bin", getenv("HOME"));
	setenv("PATH", path, 1);
	setenv("A_KEY", "a", 1);
	r = plan_load(&options, PLAN_EXAMPLE_TMP, &plan, &diag);
	setenv("PATH", "/usr/bin:/bin", 1);
	if (row->error) {
		assert_contains(r < 0 ? diag.message : "", row->error);
		return;
	}
	assert_int_equal(r, 0);
	vec_foreach(variable, &plan.env_set)
		has_variable = has_variable || fnmatch(row->variable, *variable, 0) == 0;
	assert_true(has_variable);

	for (char **word = plan.command.at; word && *word; word++)
		buf_addf(&run, "%s%s", run.count ? " " : "", *word);
	if (fnmatch(row->run ?: "", run.at ?: "", 0) != 0 || !row->run != !run.at)
		fail_msg("it runs: %s", run.at ?: "the command");
	policy_view_as_agent(&plan.policy);
	if (row->allowed)
		assert_int_equal(playground_judge(&plan, row->allowed), VERDICT_ALLOW);
	if (row->refused)
		assert_int_not_equal(playground_judge(&plan, row->refused), VERDICT_ALLOW);
	if (row->note)
		assert_contains(plan.notes.count ? plan.notes.at[0].message : "", row->note);
	else
		assert_string_equal(plan.notes.count ? plan.notes.at[0].message : "", "");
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

/* The sanitizers check that no part of a text is read past its end. */
static void test_shell_text_cut_short(void **state)
{
	static const char text[] =
		"A=~/b c=\"${D:-$(e `f`)}\\\"\" \\\n; \"$@\" 2>&1 <g | f() { h'i' ; } # j\n"
		"(exec claude \"${@}\" $1 $) <<K\nl";
	_cleanup_(catalogue_clear) struct catalogue catalogue = { 0 };
	size_t found = 0;

	catalogue_add_shipped(&catalogue);
	for (size_t i = 0; i < sizeof(text); i++) {
		_cleanup_(agent_command_clear) struct agent_command command = { 0 };
		_cleanup_free_ char *start = xstrndup(text, i);

		agent_command_find(&catalogue, (char *[]){ "sh", "-c", start, NULL }, NULL,
				   &command);
		found += !!command.profile;
	}
	assert_int_equal(found, strlen(strstr(text, "claude")) - strlen("claude") + 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_shell_text_cut_short) };

	return cmocka_run_group_tests(tests, NULL, NULL) + rows_run(launches, test_launch) +
	       rows_run(documents, test_document);
}
