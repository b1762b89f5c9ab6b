/* The project layer: what .cordon.yaml does before trust, with it, and once a file has changed. */
#include "config/layers/launch.h"
#include "config/load/trust.h"
#include "support/playground.h"
#include "support/rows.h"

#define ALLOW VERDICT_ALLOW
#define ASK VERDICT_ASK
#define DENY VERDICT_DENY
#define MORE(text) "echo '" text "' >more.yaml;"

static void start(const char *script, const char *project)
{
	playground_reset(script);
	setenv("PLACE", "/srv/value", 1);
	if (project)
		playground_write(".cordon.yaml", project);
}

static void load(const char *policy, struct plan *ret)
{
	struct diag diag = { 0 };

	if (playground_load(policy, ret, &diag) < 0)
		fail_msg("%s", diag.message);
}

static void trust(void)
{
	_cleanup_(plan_clear) struct plan plan = { 0 };
	struct diag diag = { 0 };

	if (plan_load(&(struct policy_options){ .assume_trust = true }, PLAN_EXAMPLE_TMP, &plan,
		      &diag) < 0 ||
	    trusts_update(getenv("HOME"), &plan.project_files.contents, &diag) < 0)
		fail_msg("%s", diag.message);
}

static const struct verdict_case {
	const char *name, *script, *own, *project, *question;
	enum verdict untrusted, trusted;
	const char *note; /* part of the last note before trust, or NULL for none */
} verdicts[] = {
	{ "an empty file", NULL, "", "", "write a", ALLOW, ALLOW, NULL },
	{ "a deny", NULL, "", "read: {deny: a}", "write a", DENY, DENY, NULL },
	{ "an ask", NULL, "", "command: {ask: git push}", "command git push", ASK, ASK, NULL },
	{ "a default", NULL, "", "connect: {default: deny}", "connect 192.0.2.1:1", DENY, DENY,
	  NULL },
	{ "a hole in its default", NULL, "", "exec: {default: deny, allow: /usr}",
	  "exec /usr/bin/env", ALLOW, ALLOW, NULL },
	{ "cordon still runs", NULL, "", "command: {default: deny}", "command cordon why", ALLOW,
	  ALLOW, NULL },
	{ "the user's socket", NULL, "connect: {allow: 'unix:/a'}", "", "connect unix:/a", ALLOW,
	  ALLOW, NULL },
	{ "an allow", NULL, "", "write: {allow: ~/a}", "write ~/a", ASK, ALLOW, "open nothing" },
	{ "a socket", NULL, "", "connect: {allow: 'unix:/a'}", "connect unix:/a", ASK, ALLOW,
	  "open nothing" },
	{ "a grant", NULL, "", "read: {grant: .env}", "read .env", DENY, ALLOW, "open nothing" },
	{ "a variable's grant", NULL, "", "env: {grant: GH_TOKEN}", "env GH_TOKEN", DENY, ALLOW,
	  "open nothing" },
	{ "a grant of itself", NULL, "", "write: {grant: .cordon.yaml}", "write .cordon.yaml", DENY,
	  ALLOW, "open nothing" },
	{ "a grant against the user", NULL, "read: {deny: a}", "read: {grant: a}", "read a", DENY,
	  DENY, "open nothing" },
	{ "a grant against the closed list", NULL, "", "write: {grant: ~/.config/cordon}",
	  "write ~/.config/cordon/trust.json", DENY, DENY, "open nothing" },
	{ "an allow through a link", "ln -s ~/d out", "", "write: {allow: out}", "write ~/d/a", ASK,
	  ASK, "open nothing" },
	{ "a loose default", NULL, "", "write: {default: allow}", "write ~/a", ASK, ASK,
	  "cannot loosen" },
	{ "a loose profile", NULL, "", "extends: unrestricted", "read .env", DENY, DENY,
	  "cannot loosen" },
	{ "none is no way to secrets", NULL, "", "extends: none", "read .env", DENY, DENY, NULL },
	{ "but narrows", NULL, "", "extends: none", "write a", DENY, DENY, NULL },
	{ "read-only", NULL, "write: {grant: a}", "extends: read-only", "write a", DENY, DENY,
	  "makes the session read-only" },
	{ "a stricter profile", NULL, "extends: unrestricted", "extends: workspace-write",
	  "read .env", DENY, DENY, NULL },
	{ "the same profile", NULL, "write: {allow: ~/a}", "extends: workspace-write", "write ~/a",
	  ALLOW, ALLOW, NULL },
	{ "quiet", NULL, "", "write: {quiet: ~/a}", "write ~/a", ASK, DENY, "silences nothing" },
	{ "a variable", NULL, "", "read: {deny: '${PLACE}'}", "read /srv/value", ALLOW, DENY,
	  "${VAR}" },
	{ "its fallback", NULL, "", "read: {deny: '${PLACE:-/a}'}", "read /a", DENY, ALLOW,
	  "${VAR}" },
	{ "a variable in a hole", NULL, "", "read: {deny: {match: /srv, except: '${PLACE}'}}",
	  "read /srv/value", DENY, ALLOW, "${VAR}" },
	{ "Cordon's own variables", NULL, "", "read: {deny: '${workspace}/a'}", "read a", DENY,
	  DENY, NULL },
	{ "another file's allow", MORE("write: {allow: ~/a}"), "", "extends: more.yaml",
	  "write ~/a", ASK, ALLOW, "not read" },
	{ "another file's deny", MORE("read: {deny: a}"), "", "extends: more.yaml", "read a", ALLOW,
	  DENY, "not read" },
	{ "that file itself", MORE(""), "", "extends: more.yaml", "write more.yaml", ALLOW, DENY,
	  "not read" },
	{ "the user's allow", NULL, "write: {allow: a}", "write: {ask: a}", "write a", ASK, ASK,
	  NULL },
	{ "the user's grant", NULL, "write: {grant: a}", "write: {ask: a}", "write a", ALLOW, ALLOW,
	  NULL },
	{ "which lifts no deny", NULL, "write: {grant: a}", "write: {deny: a}", "write a", DENY,
	  DENY, NULL },
	{ "but opens the file for a checkout", NULL, "write: {grant: .cordon.yaml}", "",
	  "write .cordon.yaml", ALLOW, ALLOW, NULL },
	{ "under none it narrows", NULL, "extends: none", "read: {deny: a}", "read a", DENY, DENY,
	  NULL },
	{ "never widens", NULL, "extends: none", "write: {allow: a}", "write a", DENY, DENY,
	  "open nothing" },
	{ "and stays in place", NULL, "extends: none\nwrite: {allow: .}", "", "write .cordon.yaml",
	  DENY, DENY, NULL },
	{ "whatever it grants", NULL, "extends: none\nwrite: {allow: .}",
	  "write: {grant: .cordon.yaml}", "write .cordon.yaml", DENY, DENY, "open nothing" },
	{ "or a file that it extends does", MORE("write: {grant: .cordon.yaml}"),
	  "extends: none\nwrite: {allow: .}", "extends: more.yaml", "write .cordon.yaml", DENY,
	  DENY, "not read" },
	{ "and so does that file", MORE(""), "extends: none\nwrite: {allow: .}",
	  "{extends: more.yaml, write: {grant: more.yaml}}", "write more.yaml", ALLOW, DENY,
	  "not read" },
	{ "until the user grants it", NULL, "extends: none\nwrite: {grant: .cordon.yaml}",
	  "write: {grant: .cordon.yaml}", "write .cordon.yaml", ALLOW, ALLOW, "open nothing" },
};

static void test_verdict(void **state)
{
	const struct verdict_case *row = *state;
	_cleanup_(plan_clear) struct plan before = { 0 }, after = { 0 };

	start(row->script, row->project);
	load(row->own, &before);
	assert_int_equal(playground_judge(&before, row->question), row->untrusted);
	assert_int_equal(before.notes.count > 0, row->note != NULL);
	if (row->note)
		assert_contains(before.notes.at[before.notes.count - 1].message, row->note);
	vec_foreach(rule, &before.policy.rules)
		assert_null(strstr(rule->source, PROJECT_FILE));
	vec_foreach(rule, &before.project.rules)
		vec_foreach(pattern, &rule->match)
			assert_null(strstr(*pattern, "/srv/value"));

	trust();
	load(row->own, &after);
	assert_int_equal(after.project_files.state, PROJECT_TRUSTED);
	assert_int_equal(playground_judge(&after, row->question), row->trusted);
}

/* .cordon.yaml extends more.yaml, which extends a link to one/last.yaml. */
static const struct change_case {
	const char *name, *script, *changed;
} changes[] = {
	{ "nothing but times and inodes", "cp .cordon.yaml a; mv a .cordon.yaml; touch more.yaml",
	  NULL },
	{ "a comment", "echo '#' >>.cordon.yaml", "/.cordon.yaml" },
	{ "an extended file", "echo '#' >>more.yaml", "/more.yaml" },
	{ "a deeper one", "echo '#' >>one/last.yaml", "/link/last.yaml" },
	{ "a link on the way", "mkdir two; echo >two/last.yaml; rm link; ln -s two link",
	  "/link/last.yaml" },
	{ "a file that is gone", "rm one/last.yaml", "/link/last.yaml" },
	{ "a file that no longer parses", "echo '{' >more.yaml", "/more.yaml" },
	{ "a FIFO in its place", "rm more.yaml; mkfifo more.yaml", "/more.yaml" },
	{ "a link to a file that was read", "ln -sf ../more.yaml one/last.yaml",
	  "/link/last.yaml" },
};

static void test_change(void **state)
{
	const struct change_case *row = *state;
	_cleanup_(plan_clear) struct plan plan = { 0 };

	start(MORE("extends: link/last.yaml") "mkdir one; ln -s one link; touch one/last.yaml",
	      "extends: more.yaml\nwrite: {allow: ~/a, deny: b}\n");
	trust();
	playground_run(row->script);
	load("", &plan);
	assert_int_equal(playground_judge(&plan, "write ~/a"), row->changed ? ASK : ALLOW);
	assert_int_equal(playground_judge(&plan, "write b"), DENY);
	assert_int_equal(plan.warning_count, row->changed != NULL);
	if (row->changed)
		assert_contains(plan.project_files.changed, row->changed);
}

#define LIST(text)                                                   \
	"touch .cordon.yaml; mkdir -p ~/.config/cordon; echo '" text \
	"' >~/.config/cordon/trust.json"

static const struct error_case {
	const char *name, *script, *error;
} errors[] = {
	{ "a FIFO", "mkfifo .cordon.yaml", "regular file" },
	{ "a directory", "mkdir .cordon.yaml", "regular file" },
	{ "a link", "echo 'a secret' >~/key; ln -s ~/key .cordon.yaml", "symbolic link" },
	{ "a dangling link", "ln -s a .cordon.yaml", "symbolic link" },
	{ "a huge file", "truncate -s 1G .cordon.yaml", "larger than 4 MiB" },
	{ "a typo", "echo 'raed: {}' >.cordon.yaml", "unknown key" },
	{ "a bad rule", "echo 'read: {deny: ../a}' >.cordon.yaml", "'..'" },
	{ "a managed key", "echo 'monitor: true' >.cordon.yaml", "only a managed file" },
	{ "a cut list", LIST("{\"version\": 1, "), "damaged" },
	{ "a list with no version", LIST("{\"trusted\": []}"), "damaged" },
	{ "an entry with no files",
	  LIST("{\"version\": 1, \"trusted\": [{\"workspace\": \"/a\"}]}"), "damaged" },
	{ "a later list", LIST("{\"version\": 2}"), "only version 1" },
};

static void test_error(void **state)
{
	const struct error_case *row = *state;
	_cleanup_(diag_clear) struct diag diag = { 0 };
	struct plan plan;

	start(row->script, NULL);
	assert_true(playground_load("", &plan, &diag) < 0);
	assert_contains(diag.message, row->error);
	assert_non_null(diag.file);
	assert_non_null(diag.fix);
}

static void test_trust_is_for_one_workspace(void **state)
{
	_cleanup_(plan_clear) struct plan plan = { 0 };

	start(NULL, "write: {allow: ~/a}");
	trust();
	playground_run("cp -a . ../copy");
	assert_int_equal(chdir("../copy"), 0);
	load("", &plan);
	assert_int_equal(playground_judge(&plan, "write ~/a"), ASK);
}

static void test_limits_only_fall(void **state)
{
	start(NULL, "limits: {memory: 1G, pids: max}");
	for (int trusted = 0; trusted <= 1; trusted++) {
		_cleanup_(plan_clear) struct plan loose = { 0 }, tight = { 0 };

		if (trusted)
			trust();
		load("limits: {memory: 2G, pids: 9}", &loose);
		assert_int_equal(loose.memory_limit, 1U << 30);
		assert_int_equal(loose.pids_limit, 9);
		load("limits: {memory: 1M}", &tight);
		assert_int_equal(tight.memory_limit, 1U << 20);
		assert_int_equal(tight.pids_limit, 0);
	}
}

static void test_environment(void **state)
{
	char *const outside[] = { "A=1", "INTERNAL=1", "GH_TOKEN=1", NULL };

	start(NULL,
	      "env: {deny: INTERNAL, grant: GH_TOKEN, set: {B: '${PLACE}', C: theirs}, git_config: {core.pager: x}}");
	for (int trusted = 0; trusted <= 1; trusted++) {
		_cleanup_(plan_clear) struct plan plan = { 0 };
		_cleanup_(strv_clear) struct strv inside = { 0 };

		if (trusted)
			trust();
		load("env: {set: {C: mine}}", &plan);
		plan_environment(&plan, outside, &inside);
		assert_true(strv_contains(&inside, "A=1") && strv_contains(&inside, "C=mine"));
		assert_false(strv_contains(&inside, "INTERNAL=1"));
		assert_int_equal(strv_contains(&inside, "GH_TOKEN=1"), trusted);
		assert_int_equal(strv_contains(&inside, "B=/srv/value"), trusted);
		assert_int_equal(strv_contains(&plan.git_config, "core.pager"), trusted);
	}
}

static void test_losses_need_trust(void **state)
{
	_cleanup_(plan_clear) struct plan before = { 0 }, after = { 0 };

	start(NULL, "connect: {allow: 'unix:/run/docker.sock'}");
	load("", &before);
	assert_int_equal(before.lost.count, 0);
	trust();
	load("", &after);
	assert_int_equal(after.lost.count, 1);
}

static void test_few_notes(void **state)
{
	_cleanup_(plan_clear) struct plan plan = { 0 };

	start("ln -s /opt l; (echo 'write: {allow: ['; seq -f l/%g, 500; echo ']}') >.cordon.yaml",
	      NULL);
	load("", &plan);
	assert_in_range(plan.notes.count, 1, 10);
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_trust_is_for_one_workspace),
		cmocka_unit_test(test_limits_only_fall),
		cmocka_unit_test(test_environment),
		cmocka_unit_test(test_losses_need_trust),
		cmocka_unit_test(test_few_notes),
	};

	return rows_run(verdicts, test_verdict) + rows_run(changes, test_change) +
	       rows_run(errors, test_error) + cmocka_run_group_tests(tests, NULL, NULL);
}
