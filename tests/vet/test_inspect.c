/* What the default profile makes of a change to a file, with no history to vouch for it. */
#include "support/playground.h"
#include "support/rows.h"
#include "vet/inspect.h"
#include "vet/survey.h"

#define CONFIG ".git/config"
#define SETTINGS ".vscode/settings.json"
#define ID "0123456789012345678901234567890123456789"
#define STATE "../.claude.json"
#define TODO ".git/rebase-merge/git-rebase-todo"
#define WORKTREE                                                                                 \
	"g=~/main/.git/worktrees/ws; mkdir -p $g $g/../../objects; touch $g/HEAD $g/../../HEAD;" \
	"rm -r .git; echo ../.. >$g/commondir; echo $PWD/.git >$g/gitdir; echo gitdir: $g >.git"

static const struct change_case {
	const char *name, *path, *old, *new;
	const char *lines;  /* each ends with a bar */
	const char *script; /* follows the making of a repository */
} cases[] = {
	{ "an ordinary file", "main.c", "", "a", "", NULL },
	{ "a remote", CONFIG, "", "[remote \"a\"]\nurl = https://example.org/a", "", NULL },
	{ "a remote helper", CONFIG, "", "[remote \"a\"]\nurl = ext::sh",
	  "set remote.a.url = ext::sh|", NULL },
	{ "a URL that is an option", CONFIG, "", "[submodule \"a\"]url=-ua",
	  "set submodule.a.url = -ua|", NULL },
	{ "an update command", CONFIG, "", "[submodule \"a\"]update=!a",
	  "set submodule.a.update = !a|", NULL },
	{ "git's own monitor", CONFIG, "", "[core]fsmonitor", "", NULL },
	{ "a key in any case", CONFIG, "", "[CORE] FsMonitor=a", "set core.fsmonitor = a|", NULL },
	{ "a key over two lines", CONFIG, "", "[core]pager=a\\\nb", "set core.pager = ab|", NULL },
	{ "a key that was there", CONFIG, "[alias]a=b", "[user]name=c\n[alias]a=b", "", NULL },
	{ "a key that goes", CONFIG, "[alias]a=b", "[user]name=c", "", NULL },
	{ "an unknown key", CONFIG, "", "[later]run=a", "set later.run = a|", NULL },
	{ "broken settings", CONFIG, "", "[core", "make it a file that git cannot read|", NULL },
	{ "another program's config", "app/config", "", "[server]\nport=1\n{", "", NULL },
	{ "a repository to be", "app/config", "", "[core]pager=a\n{", "set core.pager = a|", NULL },
	{ "a branch named config", ".git/refs/heads/config", "", "0123abcd\n", "", NULL },
	{ "an included file", "shared", "", "[alias]a=b", "set alias.a = b|",
	  "git config include.path ../shared" },
	{ "a hook", ".git/hooks/pre-commit", "a\nb\n", "a\nc\n", "+ c|- b|", NULL },
	{ "lines that swap", ".envrc", "a\nb\n", "b\na\n", "= b|= a|", NULL },
	{ "a sample", ".git/hooks/pre-commit.sample", "", "a", "", NULL },
	{ "linked hooks", "h/a", "", "a", "+ a|", "rm -r .git/hooks; ln -s ../h .git/hooks" },
	{ "a script that a hook names", "lint.sh", "", "a", "+ a|",
	  "echo ./lint.sh >.git/hooks/pre-push" },
	{ "a deep hook's target", "a/b/c/check", "", "a", "+ a|",
	  "git init -q a/b/c; ln -s ../../check a/b/c/.git/hooks/pre-push" },
	{ "one behind an interpreter", "a/b.py", "", "a", "+ a|",
	  "echo python3 -u a/b.py >.git/hooks/pre-push" },
	{ "one that is yet to come", "a/b", "", "a", "+ a|",
	  "echo '[ ! -x a/b ] || a/b' >.git/hooks/pre-push" },
	{ "one after a cd", "a/b", "", "a", "+ a|", "echo 'cd a && ./b' >.git/hooks/pre-push" },
	{ "an MCP server's", "a.js", "", "a", "+ a|",
	  "echo '{\"command\": \"node\", \"args\": [\"a.js\"]}' >.mcp.json" },
	{ "a linter's argument", "a/b.py", "", "a", "",
	  "mkdir a; touch a/b.py; echo lint a/b.py >.git/hooks/pre-push" },
	{ "a file in a pattern", "a/b.py", "", "a", "",
	  "echo 'exclude: (c|a/b.py)' >.pre-commit-config.yaml" },
	{ "a hook anywhere in .git", ".git/x/vendor/hooks/post-index-change", "", "a", "+ a|",
	  NULL },
	{ "a hook below refs", "refs/heads/a/.git/hooks/pre-push", "", ID, "+ " ID "|", NULL },
	{ "a branch with a hook's name", ".git/refs/heads/hooks/update", "", ID "\n", "", NULL },
	{ "its log", ".git/logs/refs/heads/hooks/update", "",
	  ID " " ID " A <b> 1 +0000\tfix(c): d\n", "", NULL },
	{ "a hook that poses as one", ".git/refs/a/hooks/update", "", ID ";a", "+ " ID ";a|",
	  NULL },
	{ "one that starts with an assignment", ".git/refs/a/hooks/update", "", ID "=1 a",
	  "+ " ID "=1 a|", NULL },
	{ "one that names a program", ".git/refs/a/hooks/update", "", ID "/a", "+ " ID "/a|",
	  NULL },
	{ "one that empties a file", ".git/refs/a/hooks/update", "", ID " <b>  a",
	  "+ " ID " <b>  a|", NULL },
	{ "the log of another branch", ".git/modules/a/logs/refs/heads/hooks/use", "", ID " a; b\n",
	  "", NULL },
	{ "a remote branch named config", ".git/logs/refs/remotes/a/config", "", ID " a; b\n", "",
	  "mkdir -p .git/logs/refs/remotes/a; touch .git/logs/refs/remotes/a/HEAD" },
	{ "settings that pose as a branch", ".git/refs/hooks/config", "", "a" ID "\n[core]pager=b",
	  "set core.pager = b|", NULL },
	{ "a commondir that does", ".git/refs/a/commondir", "", ID "/../b", "+ " ID "/../b|",
	  NULL },
	{ "a tree below a bare repository", "a.git/main/.envrc", "", "a", "+ a|", NULL },
	{ "its ordinary hooks", "a.git/main/src/hooks/use.ts", "", "a", "", NULL },
	{ "DVC's settings", ".dvc/config", "", "[core]\nremote = a", "", NULL },
	{ "known contents", ".husky/_/.gitignore", "", "*", "", NULL },
	{ "the same elsewhere", ".git/hooks/pre-push", "", "*", "+ *|", NULL },
	{ "the user's template", "new/.git/hooks/pre-push", "", "a\n", "",
	  "mkdir -p ~/t/hooks; echo a >~/t/hooks/pre-push; git config init.templateDir ~/t" },
	{ "a worktree's hooks", "../main/.git/hooks/a", "", "a", "+ a|", WORKTREE },
	{ "a worktree's .git", ".git", "", "gitdir: ../other", "+ gitdir: ../other|", WORKTREE },
	{ "a submodule's .git", "lib/.git", "", "gitdir: ../.git/modules/lib\n", "", NULL },
	{ "a commondir", ".git/commondir", "", "../elsewhere", "+ ../elsewhere|", NULL },
	{ "a rebase", TODO, "", "pick 1 a\n# b\nfixup 2\n", "", NULL },
	{ "a rebase that runs", TODO, "", "pick 1\n x a\n", "+  x a|", NULL },
	{ "a package's tasks", "node_modules/a/.vscode/tasks.json", "", "a", "", NULL },
	{ "a package's hook", "node_modules/a/.git/hooks/update", "", "a", "+ a|", NULL },
	{ "an editor's looks", SETTINGS, "", "\xef\xbb\xbf{ // a\n\"editor.tabSize\": 8, }", "",
	  NULL },
	{ "an editor's program", SETTINGS, "{\"a\": 1}", "{\"a\": 1, \"go\": {\"path\": \"b\"}}",
	  "set go.path = \"b\"|", NULL },
	{ "settings that are no JSON", SETTINGS, "", "{a", "+ {a|", NULL },
	{ "an agent's state", STATE, "{}", "{\"tips\": \"\\ud800\", \"mcpServers\": {}}", "",
	  NULL },
	{ "a server beside a surrogate", STATE, "{}",
	  "{\"a\": \"\\ud800\", \"mcpServers\": {\"b\": 1}}", "set mcpServers.b = 1|", NULL },
	{ "a server that loses an argument", STATE,
	  "{\"mcpServers\": {\"b\": {\"c\": 1, \"d\": 2}}}",
	  "{\"mcpServers\": {\"b\": {\"c\": 1}}}", "remove mcpServers.b.d|", NULL },
	{ "variables", ".env", "",
	  "# a; b\nA=\nexport B=c:/d?e=1&f=2 # g\r\nC=\"a b $B ${D:-e}\\n\"\nD='$(a); b'\nE = 1\n",
	  "", NULL },
	{ "a command among them", ".env.local", "", "A=1\nsh a\n", "+ sh a|", NULL },
	{ "commands after a value", ".env", "", "A=1 b\nA=1;b\nA=1&b\nA= b\nA=1>b\nsh = b\n",
	  "+ A=1 b|+ A=1;b|+ A=1&b|+ A= b|+ A=1>b|+ sh = b|", NULL },
	{ "commands in a value", ".env", "", "A=\"$(b)\"\nA=`b`\nA=${B@P}\nA=$[b]\nA=\"b\nA=b\\\n",
	  "+ A=\"$(b)\"|+ A=`b`|+ A=${B@P}|+ A=$[b]|+ A=\"b|+ A=b\\|", NULL },
	{ "variables that run something", ".env", "",
	  "PATH=a\nDB_PATH=a\nNODE_ENV=a\nA=1&PS1=a\nENV=dev\nexport ENV=./a\n",
	  "+ PATH=a|+ A=1&PS1=a|+ export ENV=./a|", NULL },
	{ "versions of tools", ".tool-versions", "", "nodejs 22.1.0 lts/iron # mine\n", "", NULL },
	{ "a path among them", ".tool-versions", "", "a path:b", "+ a path:b|", NULL },
	{ "a template among them", ".tool-versions", "", "a {{exec()}}", "+ a {{exec()}}|", NULL },
};

static struct contents contents_of(const char *text)
{
	struct contents contents = { .mode = *text ? S_IFREG | 0644 : 0 };

	buf_add_str(&contents.bytes, text);
	return contents;
}

static void test_change(void **state)
{
	struct survey_of_tree survey = { 0 };
	const struct change_case *row = *state;
	_cleanup_(contents_clear) struct contents old = contents_of(row->old);
	_cleanup_(contents_clear) struct contents new = contents_of(row->new);
	_cleanup_(findings_clear) struct findings findings = { 0 };
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_(inspector_clear) struct inspector inspector = { .watchlist = &plan.watchlist,
								  .workspace = &plan.found };
	_cleanup_(buf_clear) struct buf text = { 0 };
	_cleanup_free_ char *path = NULL;
	const char *in_home = startswith(row->path, "../");

	playground_reset("git init -q");
	playground_run(row->script ?: ":");
	assert_int_equal(playground_load("", &plan, &(struct diag){ 0 }), 0);
	survey_as_launch(&survey, &plan.watchlist, &plan.found);
	survey_end(&survey);
	path = xasprintf("%s/%s", in_home ? plan.found.home : plan.found.root,
			 in_home ?: row->path);
	if (watchlist_covers(&plan.watchlist, path, 0))
		inspect_change(&inspector, path, &old, &new, &findings);
	vec_foreach(line, &findings.lines)
		buf_addf(&text, "%s|", *line);
	assert_string_equal(text.at ?: "", row->lines);
}

int main(void)
{
	return rows_run(cases, test_change);
}
