/* Saved grants: what may be saved, how the file changes, and what a later launch makes of it. */
#include <sys/wait.h>

#include "base/io.h"
#include "base/shell.h"
#include "config/layers/grants.h"
#include "config/load/store.h"
#include "config/patterns/variables.h"
#include "support/playground.h"
#include "support/rows.h"

#define ASK_ALL "{read: {default: ask}, command: {default: ask}}"
#define TOKEN  \
	"ghp_" \
	"0123456789abcdefghij"
#define SAVERS 8
#define SAVES_EACH 5

static char *workspace, *file;

static void start(const char *script, const char *text)
{
	playground_reset(script);
	free(workspace);
	free(file);
	workspace = getcwd(NULL, 0);
	file = store_path(getenv("HOME"), STORE_GRANTS);
	if (text)
		playground_write("~/.config/cordon/grants.yaml", text);
}

static char *file_text(void)
{
	struct buf text = { 0 };

	assert_int_equal(io_read_file(AT_FDCWD, file, DOCUMENT_MAX_BYTES, &text), 0);
	return buf_take(&text);
}

static void save(enum access_class class, const char *text)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };

	if (grants_save(workspace, class, text, &diag) < 0)
		fail_msg("%s", diag.message);
}

static enum verdict verdict(const char *policy, const char *question)
{
	_cleanup_(plan_clear) struct plan plan = { 0 };
	struct diag diag = { 0 };

	if (playground_load(policy, &plan, &diag) < 0)
		fail_msg("%s", diag.message);
	return playground_judge(&plan, question);
}

static const struct lint_case {
	const char *name;
	enum access_class class;
	const char *text, *refusal;
} lints[] = {
	{ "a file", CLASS_WRITE, "~/notes/today", NULL },
	{ "one program's cache", CLASS_WRITE, "~/.cache/pip", NULL },
	{ "the workspace", CLASS_WRITE, ".", NULL },
	{ "a hole in the profile", CLASS_READ, "~/.ssh/known_hosts", NULL },
	{ "a hash", CLASS_READ, "/srv/a/0123456789abcdef0123456789abcdef01234567", NULL },
	{ "the root", CLASS_READ, "/", "the whole machine" },
	{ "any depth", CLASS_READ, "**/a", "the whole machine" },
	{ "home", CLASS_WRITE, "~", "home directory" },
	{ "all in home", CLASS_WRITE, "~/*", "home directory" },
	{ "another's home", CLASS_READ, "/home/other", "home directory" },
	{ "all settings", CLASS_WRITE, "~/.config", "many programs" },
	{ "all programs", CLASS_EXEC, "/usr/bin", "system directory" },
	{ "a top directory", CLASS_WRITE, "/etc", "top-level" },
	{ "a session's TMPDIR", CLASS_READ, "/tmp/cordon-session.a/b", "ends with it" },
	{ "a private key", CLASS_READ, "~/.ssh/id_ed25519", "SSH private keys" },
	{ "the project's policy", CLASS_WRITE, ".cordon.yaml", "protects it" },
	{ "a secret variable", CLASS_ENV, "GH_TOKEN", "protects it" },
	{ "many variables", CLASS_ENV, "A*", "does not name" },
	{ "a token in a path", CLASS_READ, "/srv/a/" TOKEN, "secret" },
	{ "a host", CLASS_CONNECT, "example.org:443/tcp", NULL },
	{ "a domain", CLASS_CONNECT, "*.example.org", NULL },
	{ "a top-level domain", CLASS_CONNECT, "*.org", "anyone can register" },
	{ "a country's", CLASS_CONNECT, "*.co.uk", "anyone can register" },
	{ "all addresses", CLASS_CONNECT, "0.0.0.0/0", "large part" },
	{ "a local port", CLASS_CONNECT, "localhost:5432", NULL },
	{ "all local ports", CLASS_CONNECT, "localhost", "any service" },
	{ "a socket", CLASS_CONNECT, "unix:/run/postgresql/.s.PGSQL.5432", NULL },
	{ "a way out", CLASS_CONNECT, "unix:/run/docker.sock", "leads out" },
	{ "what lies above one", CLASS_CONNECT, "unix:@/tmp", "leads out" },
	{ "all ports", CLASS_LISTEN, "*", "too many ports" },
	{ "a command", CLASS_COMMAND, "git push origin main", NULL },
	{ "a script", CLASS_COMMAND, "python3 build.py", NULL },
	{ "an interpreter", CLASS_COMMAND, "python3.11", "told to run" },
	{ "a shell", CLASS_COMMAND, "sh -c", "told to run" },
	{ "a password", CLASS_COMMAND, "curl -u me:hunter2 example.org", "secret" },
	{ "a redacted word", CLASS_COMMAND, "login '[redacted]'", "secret" },
	{ "the encoder's wildcard", CLASS_COMMAND, "git $'\\x02'", "mark up" },
	{ "a malformed rule", CLASS_READ, "../a", "'..'" },
};

static void test_lint(void **state)
{
	const struct lint_case *row = *state;
	_cleanup_(diag_clear) struct diag diag = { 0 };

	start(NULL, NULL);
	if (!row->refusal) {
		save(row->class, row->text);
		assert_int_equal(grants_remove(workspace, row->class, row->text, &diag), 1);
		return;
	}
	assert_true(grants_save(workspace, row->class, row->text, &diag) < 0);
	assert_contains(diag.message, row->refusal);
	assert_null(strstr(diag.message, TOKEN));
	assert_non_null(diag.fix);
	assert_int_equal(access(file, F_OK), -1);
}

/* A name that a session chose, and another that a careless rule for it would cover too. */
static const struct literal_case {
	const char *name, *chosen, *other;
} literals[] = {
	{ "a star", "*", "a" },
	{ "two stars", "**", "a" },
	{ "a question mark", "a?", "ab" },
	{ "a range", "[a-c]", "b" },
	{ "a variable", "${X:-a}", "a" },
	{ "a backslash", "\\a", "a" },
	{ "a final backslash", "a\\", "a" },
	{ "a new entry", "a'\n      - '/srv/b", "a" },
	{ "a comment", "a #b", "a" },
	{ "a final space", "a ", "a" },
	{ "a carriage return", "a\rb", "a\nb" },
	{ "a line separator", "a\xe2\x80\xa8z", "a z" },
	{ "invalid UTF-8", "a\xff", "a\\xff" },
	{ "a spelled escape", "a\\x2a", "ab" },
	{ "a non-character", "a\xef\xbf\xbe", "a" },
	{ "a terminal escape", "\033[2J", "[2J" },
};

static void test_literal(void **state)
{
	const struct literal_case *row = *state;
	const char *names[] = { row->chosen, row->other };
	_cleanup_(plan_clear) struct plan plan = { 0 };
	struct diag diag = { 0 };

	start(NULL, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		_cleanup_free_ char *path = xasprintf("/srv/x/%s", names[i]);
		_cleanup_free_ char *socket = xasprintf("unix:@x%s", names[i]);
		_cleanup_free_ char *command =
			shell_join((char *[]){ "tool", (char *)names[i] }, 2);
		const char *targets[CLASS_COUNT] = {
			[CLASS_READ] = path, [CLASS_CONNECT] = socket, [CLASS_COMMAND] = command
		};

		for (size_t class = 0; class < CLASS_COUNT && i == 0; class ++) {
			_cleanup_free_ char *text = variables_escape(targets[class] ?: "");

			if (*text)
				save(class, class == CLASS_COMMAND ? command : text);
		}
		if (i == 0 && playground_load(ASK_ALL, &plan, &diag) < 0)
			fail_msg("%s", diag.message);
		for (size_t class = 0; class < CLASS_COUNT; class ++) {
			_cleanup_free_ char *question =
				xasprintf("%s %s", class_names[class], targets[class] ?: "");

			if (targets[class])
				assert_int_equal(playground_judge(&plan, question),
						 i ? VERDICT_ASK : VERDICT_ALLOW);
		}
	}
}

/* Each saves the write grant /srv/a/new, and must keep /srv/a/old and the comment. */
static const struct edit_case {
	const char *name, *before;
} edits[] = {
	{ "block style", "# mine\nworkspaces:\n  $PWD:\n    write:\n    - /srv/a/old\n" },
	{ "flow style", "{version: 1, workspaces: {$PWD: {write: [/srv/a/old]}}} # mine\n" },
	{ "an empty version", "version: # mine\nworkspaces: {$PWD: {write: [/srv/a/old]}}\n" },
	{ "one string", "workspaces:\n  $PWD:\n    write: /srv/a/old # mine\n" },
	{ "CRLF and no last line end",
	  "# mine\r\nworkspaces:\r\n $PWD:\r\n  write:\r\n   - /srv/a/old" },
	{ "other workspaces",
	  "workspaces:\n  /a: {}\n  # mine\n  $PWD:\n    write: [/srv/a/old]\n  /b:\n" },
};

static void test_edit(void **state)
{
	const struct edit_case *row = *state;
	_cleanup_free_ char *saved = NULL, *again = NULL;
	struct diag diag = { 0 };

	start(NULL, row->before);
	save(CLASS_WRITE, "/srv/a/new");
	saved = file_text();
	assert_contains(saved, "# mine");
	assert_int_equal(verdict("", "write /srv/a/new"), VERDICT_ALLOW);
	save(CLASS_WRITE, "/srv/a/new");
	again = file_text();
	assert_string_equal(again, saved);

	assert_int_equal(grants_remove(workspace, CLASS_WRITE, "/srv/a/new", &diag), 1);
	assert_int_equal(grants_remove(workspace, CLASS_WRITE, "/srv/a/new", &diag), 0);
	assert_int_equal(verdict("", "write /srv/a/new"), VERDICT_ASK);
	assert_int_equal(verdict("", "write /srv/a/old"), VERDICT_ALLOW);
}

static const struct broken_case {
	const char *name, *text, *error;
} broken[] = {
	{ "not YAML", "workspaces: {", "invalid YAML" },
	{ "a later version", "version: 2\nscopes: {}\n", "only version 1" },
	{ "a policy", "read: {grant: [a]}\n", "unknown key 'read'" },
	{ "a relative workspace", "workspaces: {ws: {read: [a]}}\n", "workspace's path" },
	{ "a wrong class", "workspaces: {/a: {raed: [a]}}\n", "unknown class" },
	{ "a bad escape", "workspaces: {/a: {read: ['escaped:\\x00']}}\n", "malformed escape" },
};

static void test_broken(void **state)
{
	const struct broken_case *row = *state;
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_free_ char *after = NULL;
	struct plan plan;

	start(NULL, row->text);
	assert_true(grants_check(workspace, CLASS_READ, "/srv/a/b", &diag) < 0);
	assert_true(grants_save(workspace, CLASS_READ, "/srv/a/b", &diag) < 0);
	assert_true(grants_remove(workspace, CLASS_READ, "/srv/a/b", &diag) < 0);
	after = file_text();
	assert_string_equal(after, row->text);

	assert_true(playground_load("", &plan, &diag) < 0);
	assert_contains(diag.message, row->error);
	assert_string_equal(diag.file, file);
	assert_int_equal(verdict("extends: none", "read a"), VERDICT_ALLOW);
}

static void test_scope(void **state)
{
	start("mkdir ../other", NULL);
	save(CLASS_WRITE, "/srv/a/b");
	assert_int_equal(verdict("", "write /srv/a/b"), VERDICT_ALLOW);
	assert_int_equal(verdict("write: {deny: /srv/a/b}", "write /srv/a/b"), VERDICT_DENY);
	assert_int_equal(verdict("extends: none", "write /srv/a/b"), VERDICT_DENY);
	assert_int_equal(chdir("../other"), 0);
	assert_int_equal(verdict("", "write /srv/a/b"), VERDICT_ASK);
}

static void test_grants_behind_a_comment(void **state)
{
	start(NULL, "# a\xe2\x80\xa8workspaces: {$PWD: {write: [/srv/a/old]}}\n");
	save(CLASS_WRITE, "/srv/a/new");
	assert_int_equal(verdict("", "write /srv/a/old"), VERDICT_ALLOW);
	assert_int_equal(verdict("", "write /srv/a/new"), VERDICT_ALLOW);
}

static void test_odd_workspace(void **state)
{
	start("mkdir \"$(printf '*\\n\\377: #')\"", NULL);
	assert_int_equal(chdir("*\n\xff: #"), 0);
	free(workspace);
	workspace = getcwd(NULL, 0);
	save(CLASS_WRITE, "/srv/a/b");
	assert_int_equal(verdict("", "write /srv/a/b"), VERDICT_ALLOW);
}

static void test_link_in_place_of_the_target(void **state)
{
	start("mkdir ~/notes", NULL);
	save(CLASS_READ, "~/notes/a");
	assert_int_equal(symlink("../.aws", "../notes/a"), 0);
	assert_int_equal(verdict("", "read ~/.aws/credentials"), VERDICT_DENY);
	assert_int_equal(verdict("read: {grant: ~/notes/a}", "read ~/.aws/credentials"),
			 VERDICT_ALLOW);
}

static void test_linked_file(void **state)
{
	start("mkdir -p ~/.config/cordon; ln -s $PWD/dotfile ~/.config/cordon/grants.yaml", NULL);
	assert_int_equal(verdict("", "write dotfile"), VERDICT_DENY);
	save(CLASS_WRITE, "/srv/a/b");
	assert_int_equal(access("dotfile", F_OK), 0);
	assert_int_equal(verdict("", "write /srv/a/b"), VERDICT_ALLOW);
}

static void test_savers_lose_nothing(void **state)
{
	_cleanup_free_ char *text = NULL;
	int status, found = 0;

	start(NULL, NULL);
	for (int saver = 0; saver < SAVERS; saver++) {
		struct diag diag = { 0 };

		if (fork() != 0)
			continue;
		for (int i = 0; i < SAVES_EACH; i++)
			if (grants_save(workspace, CLASS_READ, xasprintf("/srv/x/%d-%d", saver, i),
					&diag) < 0)
				_exit(EXIT_FAILURE);
		_exit(EXIT_SUCCESS);
	}
	while (wait(&status) > 0)
		assert_int_equal(status, 0);
	text = file_text();
	for (const char *at = text; (at = strstr(at, "/srv/x/")); at++)
		found++;
	assert_int_equal(found, SAVERS * SAVES_EACH);
	assert_contains(text, "version: 1\n");
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_scope),
		cmocka_unit_test(test_grants_behind_a_comment),
		cmocka_unit_test(test_odd_workspace),
		cmocka_unit_test(test_link_in_place_of_the_target),
		cmocka_unit_test(test_linked_file),
		cmocka_unit_test(test_savers_lose_nothing),
	};

	return rows_run(lints, test_lint) + rows_run(literals, test_literal) +
	       rows_run(edits, test_edit) + rows_run(broken, test_broken) +
	       cmocka_run_group_tests(tests, NULL, NULL);
}
