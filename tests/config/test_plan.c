/* From files on disk to verdicts. The policy extends workspace-write unless it says otherwise. */
#include "config/layers/launch.h"
#include "config/lint/lint.h"
#include "support/playground.h"
#include "support/rows.h"

#define ALLOW VERDICT_ALLOW
#define ASK VERDICT_ASK
#define DENY VERDICT_DENY

#define USER_POLICY(text) \
	"mkdir -p ~/.config/cordon; echo '" text "' >~/.config/cordon/policy.yaml;"
#define REPOSITORY(path) "mkdir -p " path "/objects " path "/hooks; touch " path "/HEAD;"
#define WORKTREE                                                                            \
	REPOSITORY("~/main/.git")                                                           \
	"g=~/main/.git/worktrees/ws; mkdir -p $g; touch $g/HEAD; echo ../.. >$g/commondir;" \
	"echo $PWD/.git >$g/gitdir; echo gitdir: $g >.git;"

struct verdict_case {
	const char *name, *script, *policy, *question;
	enum verdict verdict;
	const char *note; /* part of the only note, or NULL for none */
};

static const struct verdict_case profile[] = {
	{ "a key", NULL, "", "read ~/.ssh/id_ed25519", DENY, NULL },
	{ "a public key", NULL, "", "read ~/.ssh/id_ed25519.pub", ALLOW, NULL },
	{ "the list of keys", NULL, "", "read ~/.ssh/", ALLOW, NULL },
	{ "a nested .env", NULL, "", "read a/b/.env.production.local", DENY, NULL },
	{ "an example .env", NULL, "", "read .env.example", ALLOW, NULL },
	{ "a virtualenv", NULL, "", "write .env/bin/python", ALLOW, NULL },
	{ "a package's .env", NULL, "", "write node_modules/a/.env", ALLOW, NULL },
	{ "a certificate", NULL, "", "read /etc/ssl/cert.pem", ALLOW, NULL },
	{ "a home in /tmp", NULL, "", "write ~/.bashrc", ASK, NULL },
	{ "temporary space", NULL, "", "write /tmp/x", ALLOW, NULL },
	{ "the session's TMPDIR", NULL, "", "write " PLAN_EXAMPLE_TMP "/x", ALLOW, NULL },
	{ "another's TMPDIR", NULL, "", "write /tmp/cordon-session.other/x", ASK, NULL },
	{ "the project's policy", NULL, "", "write .cordon.yaml", DENY, NULL },
	{ "noise", NULL, "", "connect unix:/var/run/nscd/socket", DENY, NULL },
	{ "a grant opens its file", NULL, "read: {grant: .env}", "write .env", ALLOW, NULL },
	{ "and no other", NULL, "read: {grant: .env}", "read a/.env", DENY, NULL },
	{ "a directory's grant", NULL, "read: {grant: .}", "read .env", DENY, NULL },
	{ "an allow is too weak", NULL, "read: {allow: .env}", "read .env", DENY, "does not open" },
	{ "so is a grant of ~/.ssh", NULL, "read: {grant: ~/.ssh}", "read ~/.ssh/id", DENY,
	  "what is in" },
	{ "read and write together", NULL, "read: {grant: ~/.aws}\nwrite: {allow: ~/.aws}",
	  "write ~/.aws/x", ALLOW, NULL },
};

static const struct verdict_case bases[] = {
	{ "read-only reads", NULL, "extends: read-only", "read a", ALLOW, NULL },
	{ "but no secret", NULL, "extends: read-only", "read .env", DENY, NULL },
	{ "and asks to connect", NULL, "extends: read-only", "connect 192.0.2.1:80", ASK, NULL },
	{ "it writes no workspace", NULL, "extends: read-only", "write a", DENY, NULL },
	{ "nor /tmp", NULL, "extends: read-only", "write /tmp/a", DENY, NULL },
	{ "but its TMPDIR", NULL, "extends: read-only", "write " PLAN_EXAMPLE_TMP "/a", ALLOW,
	  NULL },
	{ "no grant lifts it", NULL, "extends: read-only\nwrite: {grant: a, default: allow}",
	  "write a", DENY, NULL },
	{ "nor does its base", NULL, "extends: [read-only, workspace-write]", "write a", DENY,
	  NULL },
	{ "it leaves sockets to the rules", NULL, "extends: read-only\nconnect: {allow: 'unix:/a'}",
	  "connect unix:/a", ALLOW, NULL },
	{ "unrestricted reads keys", NULL, "extends: unrestricted", "read ~/.ssh/id", ALLOW, NULL },
	{ "and listens", NULL, "extends: unrestricted", "listen 80", ALLOW, NULL },
	{ "a deny holds in it", NULL, "extends: unrestricted\nread: {deny: a}", "write a", DENY,
	  NULL },
	{ "so does the closed list", NULL, "extends: unrestricted", "write ~/.config/cordon/a",
	  DENY, NULL },
	{ "it keeps the project's policy", NULL, "extends: unrestricted", "write .cordon.yaml",
	  DENY, NULL },
	{ "it opens no socket", NULL, "extends: unrestricted", "connect unix:/a", DENY, NULL },
};

static const struct verdict_case layers[] = {
	{ "none reads", NULL, "extends: none", "read ~/.ssh/id", ALLOW, NULL },
	{ "none writes nothing", NULL, "extends: none", "write a", DENY, NULL },
	{ "the user's policy", USER_POLICY("read: {deny: a}"), "", "read a", DENY, NULL },
	{ "is not read under none", USER_POLICY("bad"), "extends: none", "read a", ALLOW, NULL },
	{ "the last default wins", USER_POLICY("exec: {default: deny}"), "exec: {default: ask}",
	  "exec /a", ASK, NULL },
	{ "a file beats what it extends", "echo 'exec: {default: deny}' >$TOP/a.yaml",
	  "exec: {default: ask}\nextends: a.yaml", "exec /a", ASK, NULL },
	{ "a diamond",
	  "cd $TOP; mkdir d; echo 'extends: d/c.yaml' | tee a.yaml >b.yaml; echo 'extends: e.yaml' >d/c.yaml; echo 'read: {deny: x}' >d/e.yaml",
	  "extends: [a.yaml, b.yaml]", "read x", DENY, NULL },
	{ "no grant lifts a person's deny", NULL, "read: {deny: a, grant: a}", "read a", DENY,
	  "does not open" },
	{ "a policy in use", "echo >in.yaml", "extends: home/ws/in.yaml\nwrite: {grant: in.yaml}",
	  "write in.yaml", DENY, NULL },
	{ "a linked policy's target", "echo >real.yaml; ln -s home/ws/real.yaml $TOP/l.yaml",
	  "extends: l.yaml", "write real.yaml", DENY, NULL },
	{ "the user's directory", NULL, "write: {grant: ~}", "write ~/.config/cordon/x", DENY,
	  "very broad" },
	{ "the log", NULL, "read: {grant: /var/log/cordon}", "read /var/log/cordon/0.jsonl", DENY,
	  NULL },
	{ "an unset allow", NULL, "write: {allow: '${X}/a'}", "write /a", ASK, "dropped" },
	{ "an unset hole", NULL, "write: {allow: {match: /a, except: '${X}'}}", "write /a", ASK,
	  "dropped" },
	{ "an abstract socket", NULL, "connect: {allow: 'unix:${X:-@a*}'}", "connect unix:@ab",
	  ALLOW, NULL },
	{ "no default opens a socket", NULL, "connect: {default: allow}", "connect unix:/a", DENY,
	  NULL },
	{ "mapped is IPv4", NULL, "connect: {allow: 192.0.2.1}", "connect [::ffff:192.0.2.1]:1",
	  ALLOW, NULL },
	{ "the port's neighbour", NULL, "connect: {allow: 'localhost:80'}", "connect [::1]:81", ASK,
	  NULL },
	{ "a way out", NULL, "connect: {allow: 'unix:/var/run/docker.sock'}",
	  "connect unix:/var/run/docker.sock", ALLOW, "container engine" },
};

static const struct verdict_case links[] = {
	{ "a deny covers the target", "mkdir ~/d; ln -s d ~/.aws", "", "read ~/d/credentials", DENY,
	  NULL },
	{ "a dangling target", "ln -s d/e ~/.netrc", "", "read ~/d/e", DENY, NULL },
	{ "a chain", "ln -s b a; ln -s ../ws/c b", "read: {deny: a}", "read c", DENY, NULL },
	{ "dots after a link", "mkdir -p x/y; ln -s x/y d; ln -s d/../t a", "read: {deny: a}",
	  "read x/t", DENY, NULL },
	{ "a loop", "ln -s a a", "read: {deny: a}", "read b", ALLOW, NULL },
	{ "a prefix before a wildcard", "ln -s d a", "read: {deny: a/*.key}", "read d/x.key", DENY,
	  NULL },
	{ "a matching name at the root", "ln -s secrets/dev .env", "", "read secrets/dev", DENY,
	  NULL },
	{ "a name on a wildcard's way", "ln -s d keys", "read: {deny: '**/keys/a'}", "read d/a",
	  DENY, NULL },
	{ "a linked virtualenv", "mkdir ~/v; ln -s ~/v .env", "", "read ~/v/bin/python", ALLOW,
	  NULL },
	{ "a hole follows a safe link", "mkdir ~/d; ln -s d ~/.ssh", "", "read ~/d/config", ALLOW,
	  NULL },
	{ "and keys stay denied", "mkdir ~/d; ln -s d ~/.ssh", "", "read ~/d/id", DENY, NULL },
	{ "a hole skips a planted link", "mkdir s; ln -s key s/pub",
	  "read: {deny: {match: s, except: s/pub}}", "read s/key", DENY, "not followed" },
	{ "an allow follows a safe link", "ln -s d ~/l", "write: {allow: ~/l/x}", "write ~/d/x",
	  ALLOW, NULL },
	{ "not one in the workspace", "ln -s ~/d out", "write: {allow: out}", "write ~/d/x", ASK,
	  "not followed" },
	{ "not even under none", "ln -s /opt out", "extends: none\nexec: {allow: out}",
	  "exec /opt/x", DENY, "not followed" },
	{ "not one in /tmp", "ln -s /opt $TOP/l", "extends: none\nexec: {allow: '${TOP}/l'}",
	  "exec /opt/x", DENY, "not followed" },
	{ "not one that it lets a session swap", "ln -s d ~/l", "write: {allow: ~/l}",
	  "write ~/d/x", ASK, "not followed" },
	{ "not one that another rule does", "mkdir ~/s; ln -s ~/.aws ~/s/l",
	  "write: {allow: ~/s}\nread: {grant: ~/s/l}", "read ~/.aws/x", DENY, "not followed" },
	{ "not one behind a safe link", "ln -s ws/l ~/l; ln -s ~/.aws l", "read: {grant: ~/l}",
	  "read ~/.aws/x", DENY, "not followed" },
	{ "none if all is writable", "ln -s .aws ~/l",
	  "write: {default: allow}\nread: {grant: ~/l}", "read ~/.aws/x", DENY, "not followed" },
	{ "a grant lifts through a safe link", "ln -s .aws ~/l", "read: {grant: ~/l}",
	  "read ~/.aws/x", ALLOW, NULL },
	{ "an allow's hole follows any link", "ln -s ~/d/t l",
	  "write: {allow: {match: ~/d, except: l}}", "write ~/d/t", ASK, NULL },
};

static const struct verdict_case git[] = {
	{ "no repository yet", NULL, "", "write .git/config", ALLOW, NULL },
	{ "objects", REPOSITORY(".git"), "", "write .git/objects/ab", ALLOW, NULL },
	{ "a worktree's objects", WORKTREE, "", "write ~/main/.git/objects/ab", ALLOW, NULL },
	{ "the main work tree", WORKTREE, "", "write ~/main/a", ASK, NULL },
	{ "a submodule",
	  REPOSITORY(
		  "~/m") "printf '[core]\\n\\tworktree = ../ws\\n' >~/m/config; echo gitdir: ../m >.git",
	  "", "write ~/m/index", ALLOW, NULL },
	{ "an edited .git", REPOSITORY("~/other") "echo gitdir: ~/other >.git", "",
	  "write ~/other/index", ASK, "point back" },
	{ "another's worktree", WORKTREE "echo /a/.git >$g/gitdir", "", "write ~/main/.git/index",
	  ASK, "point back" },
	{ "a linked .git", REPOSITORY("~/other") "ln -s ~/other .git", "", "write ~/other/index",
	  ASK, "point back" },
	{ "a forged commondir",
	  REPOSITORY("~/other") REPOSITORY(".git") "echo ~/other >.git/commondir", "",
	  "write ~/other/index", ASK, "point back" },
	{ "a FIFO for commondir", REPOSITORY(".git") "mkfifo .git/commondir", "",
	  "write .git/index", ALLOW, NULL },
};

static void test_verdict(void **state)
{
	const struct verdict_case *row = *state;
	_cleanup_(plan_clear) struct plan plan = { 0 };
	struct diag diag = { 0 };

	playground_reset(row->script);
	if (playground_load(row->policy, &plan, &diag) < 0)
		fail_msg("%s", diag.message);
	assert_int_equal(playground_judge(&plan, row->question), row->verdict);
	if (plan.notes.count)
		assert_contains(plan.notes.at[0].message, row->note ?: "no note at all");
	assert_int_equal(plan.notes.count, row->note != NULL);
}

static const struct error_case {
	const char *name, *script, *policy, *error;
} errors[] = {
	{ "a format", NULL, "vet: {files: {match: a, format: jsno}}", "1:33: unknown format" },
	{ "harmless text", NULL, "vet: {files: {match: a, harmless: b}}", "has no 'harmless'" },
	{ "a short sum", NULL, "vet: {files: {match: a, known: abc}}", "not a SHA-256 sum" },
	{ "dots", NULL, "read: {deny: [a, ../b]}", "policy.yaml:1:18: '..'" },
	{ "dots in a hole", NULL, "read: {deny: {match: a, except: ..}}",
	  "policy.yaml:1:33: '..'" },
	{ "negation", NULL, "read: {deny: '!a'}", "1:14: '!' does not" },
	{ "an unset deny", NULL, "read: {deny: '${X}'}", "1:14: ${X} is unset" },
	{ "an unset ask", NULL, "read: {ask: '${X}'}", "1:13: ${X} is unset" },
	{ "an unset value", NULL, "env: {set: {A: '${X}'}}", "1:16: ${X} is unset" },
	{ "a value in a name", NULL, "env: {deny: A=1}", "1:13: a rule names" },
	{ "a bad host name", NULL, "connect: {deny: a..org}", "1:17: not a host name" },
	{ "no socket", NULL, "connect: {deny: 'unix:'}", "1:17: the socket" },
	{ "two bases", NULL, "extends: [none, workspace-write]", "1:17: two base" },
	{ "read-only is a base", NULL, "extends: [read-only, none]", "'read-only' and 'none'" },
	{ "a later profile", NULL, "extends: java", "1:10: this release does not" },
	{ "a missing file", NULL, "extends: a.yaml", "1:10: cannot read" },
	{ "an endless file", NULL, "extends: /dev/zero", "larger than 4 MiB" },
	{ "a cycle", "echo 'extends: policy.yaml' >$TOP/a.yaml", "extends: a.yaml",
	  "a.yaml:1:10: " },
	{ "a long chain",
	  "cd $TOP; for i in $(seq 300); do echo extends: $((i + 1)).yaml >$i.yaml; done",
	  "extends: 1.yaml", "more than 256" },
	{ "a bad user policy", USER_POLICY("raed:"), "", "cordon/policy.yaml:1:1: unknown" },
	{ "a user policy of none", USER_POLICY("extends: none"), "", "it is not read" },
	{ "a dangling user policy",
	  "mkdir -p ~/.config/cordon; ln -s a ~/.config/cordon/policy.yaml", "", "cannot read" },
	{ "home as the work tree", REPOSITORY("~/.git"), "", "your home directory" },
};

static void test_error(void **state)
{
	const struct error_case *row = *state;
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_free_ char *error = NULL;
	struct plan plan;

	playground_reset(row->script);
	assert_true(playground_load(row->policy, &plan, &diag) < 0);
	error = xasprintf("%s:%u:%u: %s", diag.file ?: "", diag.line, diag.column, diag.message);
	assert_contains(error, row->error);
	assert_non_null(diag.fix);
}

static const struct loss_case {
	const char *name, *policy;
	size_t count;
	const char *first;
} losses[] = {
	{ "the default", "", 0, NULL },
	{ "an ordinary socket", "connect: {allow: 'unix:/run/postgresql'}", 0, NULL },
	{ "a denied way out", "connect: {deny: 'unix:/run/docker.sock'}", 0, NULL },
	{ "a way out", "connect: {grant: 'unix:/var/run/docker.sock'}", 1,
	  "unix:/var/run/docker.sock: opens a container engine" },
	{ "two in one rule", "connect: {allow: 'unix:/run/user/*/*'}", 4, "opens D-Bus" },
	{ "unrestricted", "extends: unrestricted", 5, "unrestricted: keys" },
	{ "less a default", "extends: unrestricted\nread: {default: ask}", 4,
	  "unrestricted: any file" },
};

static void test_loss(void **state)
{
	const struct loss_case *row = *state;
	_cleanup_(plan_clear) struct plan plan = { 0 };
	struct diag diag = { 0 };

	playground_reset(NULL);
	assert_int_equal(playground_load(row->policy, &plan, &diag), 0);
	assert_int_equal(plan.lost.count, row->count);
	if (row->count)
		assert_contains(plan.lost.at[0], row->first);
	assert_false(plan.read_only);
	assert_int_equal(plan.mode.defaults[CLASS_WRITE], DENY);
}

static void test_lone_grant(void **state)
{
	_cleanup_(policy_clear) struct policy way_out = { 0 }, linked = { 0 }, none = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_free_ char *loss = NULL;

	playground_reset("ln -s /opt out");
	assert_int_equal(plan_resolve_grant(".", "/t", NULL, CLASS_CONNECT,
					    "unix:@/tmp/.X11-unix/X0", &way_out, &diag),
			 0);
	loss = lint_rule_loses(way_out.rules.at);
	assert_contains(loss, "X0: opens X11");

	assert_int_equal(plan_resolve_grant(".", "/t", NULL, CLASS_WRITE, "out", &linked, &diag),
			 0);
	assert_int_equal(linked.rules.count, 1);
	assert_contains(linked.rules.at->match.at[0], "/ws/out");
	assert_contains(diag.message, "not followed");
	assert_null(lint_rule_loses(linked.rules.at));

	assert_true(plan_resolve_grant(".", "/t", NULL, CLASS_READ, "${X}", &none, &diag) < 0);
	assert_string_equal(diag.message, "${X} is unset or empty");
}

int main(void)
{
	static const struct CMUnitTest tests[] = { cmocka_unit_test(test_lone_grant) };

	return cmocka_run_group_tests(tests, NULL, NULL) + rows_run(bases, test_verdict) +
	       rows_run(losses, test_loss) + rows_run(profile, test_verdict) +
	       rows_run(layers, test_verdict) + rows_run(links, test_verdict) +
	       rows_run(git, test_verdict) + rows_run(errors, test_error);
}
