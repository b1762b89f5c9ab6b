/* cordon grant refuses exactly the grants that would change nothing, and says why. */
#include "config/layers/launch.h"
#include "explain/grant_effect.h"
#include "support/layered.h"
#include "support/rows.h"

#define NOTHING "the grant would change nothing: "

static const struct row {
	const char *name;
	struct layered_session session;
	struct layered_session parent;
	enum access_class class;
	const char *target;
	/* The error or the warning, as a glob. */
	const char *said;
} rows[] = {
	{ "lifts the default", PLAIN, NO_PARENT, CLASS_WRITE, "~/out", "" },
	{ "lifts a shipped deny", PLAIN, NO_PARENT, CLASS_READ, ".env", "" },
	{ "lifts an ask", OWN("read: {ask: data}"), NO_PARENT, CLASS_READ, "data", "" },
	{ "lifts a quiet rule", OWN("write: {quiet: ~/out}"), NO_PARENT, CLASS_WRITE, "~/out", "" },
	{ "lifts a project's ask", PROJECT("{}", "read: {ask: data}"), NO_PARENT, CLASS_READ,
	  "data/a", "" },
	{ "a wildcard", PLAIN, NO_PARENT, CLASS_READ, "**/.env", "" },
	{ "a name", PLAIN, NO_PARENT, CLASS_CONNECT, "example.org:443", "" },
	{ "names and ports", PLAIN, NO_PARENT, CLASS_CONNECT, "*.example.org", "" },
	{ "a network", PLAIN, NO_PARENT, CLASS_CONNECT, "192.0.2.0/24", "" },
	{ "a socket", PLAIN, NO_PARENT, CLASS_CONNECT, "unix:~/s", "" },
	{ "an abstract socket", PLAIN, NO_PARENT, CLASS_CONNECT, "unix:@s", "" },
	{ "sockets, which no default allows", OWN("connect: {default: allow}"), NO_PARENT,
	  CLASS_CONNECT, "unix:~/s*", "" },
	{ "a port", PLAIN, NO_PARENT, CLASS_LISTEN, "3000", "" },
	{ "a command", OWN("command: {ask: git push}"), NO_PARENT, CLASS_COMMAND, "git push origin",
	  "" },
	{ "more ports than are allowed", OWN("listen: {allow: '3000'}"), NO_PARENT, CLASS_LISTEN,
	  "3000-3010", "" },
	{ "UDP as well", OWN("listen: {allow: 3000/tcp}"), NO_PARENT, CLASS_LISTEN, "3000", "" },
	{ "the hole in an allow", OWN("write: {allow: {match: ~/d, except: ~/d/hole}}"), NO_PARENT,
	  CLASS_WRITE, "~/d", "" },

	{ "allowed by a rule", PLAIN, NO_PARENT, CLASS_WRITE, "notes",
	  NOTHING
	  "write notes is already allowed by 'write.allow: ${workspace}' (workspace-write.yaml:*)" },
	{ "allowed by the default", PLAIN, NO_PARENT, CLASS_READ, "/etc/hosts",
	  NOTHING "read /etc/hosts is already allowed by 'read.default: allow'" },
	{ "granted before", OWN("read: {grant: ~/.aws}"), NO_PARENT, CLASS_READ, "~/.aws",
	  NOTHING "* already allowed by 'read.grant: ~/.aws' *" },
	{ "an allowed name", OWN("connect: {allow: '*.example.org'}"), NO_PARENT, CLASS_CONNECT,
	  "a.example.org", NOTHING "* already allowed by 'connect.allow: *.example.org' *" },
	{ "a directory opens no protected name", PLAIN, NO_PARENT, CLASS_READ, "data",
	  NOTHING "* already allowed * | to lift a rule for something within it, grant just that" },
	{ "nor does it lift a rule on its contents", PLAIN, NO_PARENT, CLASS_READ, "~/.ssh",
	  NOTHING "* stays denied by 'read.deny: ~/.ssh/*' * | name less: *" },
	{ "a program lifts no rule on a subcommand", OWN("command: {ask: git push}"), NO_PARENT,
	  CLASS_COMMAND, "git", NOTHING "* already allowed by 'command.default: allow' | *" },
	{ "a person's deny", OWN("write: {deny: data}"), NO_PARENT, CLASS_WRITE, "data",
	  NOTHING
	  "write ~/ws/data stays denied by 'write.deny: data' (*policy.yaml:1) | remove the deny *, and launch session child anew" },
	{ "a person's deny of a command", OWN("command: {deny: git push}"), NO_PARENT,
	  CLASS_COMMAND, "git push -f", NOTHING "* stays denied by 'command.deny: git push' *" },
	{ "a project's deny", PROJECT("{}", "connect: {default: allow, deny: example.org}"),
	  NO_PARENT, CLASS_CONNECT, "example.org",
	  NOTHING
	  "* stays denied by 'connect.deny: example.org' (*) in the project layer | remove *" },
	{ "closed", PLAIN, NO_PARENT, CLASS_WRITE, "~/.config/cordon/policy.yaml",
	  NOTHING "* | none: this is closed in every policy *" },
	{ "write needs read", PLAIN, NO_PARENT, CLASS_WRITE, "~/.aws/config",
	  NOTHING
	  "* by 'read.deny: ~/.aws' * | cordon grant child read ~/.aws/config && cordon grant child write ~/.aws/config" },
	{ "read-only mode", MODE("{}", READ_ONLY), NO_PARENT, CLASS_WRITE, "~/d",
	  NOTHING
	  "* by 'write.default: deny' in the mode layer | cordon mode child restore && cordon grant child write ~/d" },
	{ "the parent asks", PLAIN, PLAIN, CLASS_WRITE, "~/d",
	  NOTHING
	  "write ~/d stays an ask by * of parent session outer | cordon grant outer write ~/d && cordon grant child write ~/d" },

	{ "the parent allows it", PLAIN, OWN("write: {allow: ~/d}"), CLASS_WRITE, "~/d", "" },
	{ "the parent allows a part", PLAIN, OWN("write: {allow: ~/d/hole}"), CLASS_WRITE, "~/d",
	  "write ~/d stays an ask by * of parent session outer | *" },
	{ "a deny becomes the parent's ask", OWN("extends: none"), PLAIN, CLASS_WRITE, "~/out",
	  "write ~/out stays an ask by *" },
};

static void test_row(void **state)
{
	const struct row *row = *state;
	_cleanup_(layers_clear) struct layers layers = { 0 };
	_cleanup_(policy_clear) struct policy grants = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	int r;

	playground_reset("mkdir -p data ~/d/hole ~/.ssh ~/.aws");
	layered_add(&row->session, NULL, &layers);
	layered_add(&row->parent, LAYERED_PARENT, &layers);
	assert_int_equal(plan_resolve_grant(".", PLAN_EXAMPLE_TMP, &layers, row->class, row->target,
					    &grants, &diag),
			 0);

	r = grant_effect_check(&layers, LAYERED_SESSION, &grants, &diag);
	layered_assert(layered_diag(&diag), row->said);
	assert_int_equal(r, startswith(row->said, NOTHING) ? -EALREADY : 0);
}

int main(void)
{
	return rows_run(rows, test_row);
}
