/* The finding and the remedy take in every layer. */
#include "explain/judges.h"
#include "explain/remedy.h"
#include "explain/typed.h"
#include "support/layered.h"
#include "support/rows.h"

static const struct row {
	const char *name;
	struct layered_session session;
	struct layered_session parent;
	enum access_class class;
	const char *target;
	/* "VERDICT LAYER", and as globs the remedies for a launch and for a running session. */
	const char *finding;
	const char *at_launch;
	const char *running;
} rows[] = {
	{ "all allow", PROJECT("{}", ""), PLAIN, CLASS_WRITE, "notes", "allow own", "", "" },
	{ "own asks", PLAIN, OWN("write: {allow: ~/out}"), CLASS_WRITE, "~/out", "ask own",
	  "--grant-write ~/out", "cordon grant child write ~/out" },
	{ "one grant serves own and project", PROJECT("{}", "write: {default: deny}"), NO_PARENT,
	  CLASS_WRITE, "~/out", "deny project", "--grant-write ~/out",
	  "cordon grant child write ~/out" },
	{ "a project's deny", PROJECT("{}", "read: {deny: a}"), NO_PARENT, CLASS_READ, "a",
	  "deny project", "remove the deny of 'a' at *policy.yaml:1, or give it an 'except'",
	  "remove *, and launch session child anew" },
	{ "only the parent refuses", OWN("read: {grant: .env}"), PLAIN, CLASS_READ, ".env",
	  "deny parent", "cordon grant outer read ~/ws/.env", "cordon grant outer read ~/ws/.env" },
	{ "both refuse", PLAIN, PLAIN, CLASS_CONNECT, "example.org:443", "ask parent",
	  "cordon grant outer connect example.org:443/tcp; then launch with --grant-connect example.org:443/tcp",
	  "cordon grant outer connect example.org:443/tcp && cordon grant child connect example.org:443/tcp" },
	{ "own deny beats the parent's ask", OWN("write: {default: deny}"), PLAIN, CLASS_WRITE,
	  "~/out", "deny own",
	  "cordon grant outer write ~/out; then launch with --grant-write ~/out",
	  "cordon grant outer write ~/out && cordon grant child write ~/out" },
	{ "a deny that the parent's user wrote", PLAIN, OWN("read: {deny: .env}"), CLASS_READ,
	  ".env", "deny parent", "remove the deny of '.env' *, and launch session outer anew",
	  "remove *, and launch session outer anew" },
	{ "mode", MODE("{}", READ_ONLY), NO_PARENT, CLASS_WRITE, "notes", "deny mode",
	  "launch without the read-only profile, *", "cordon mode child restore" },
	{ "mode spares TMPDIR", MODE("{}", READ_ONLY), NO_PARENT, CLASS_WRITE,
	  PLAN_EXAMPLE_TMP "/a", "allow own", "", "" },
	{ "restoring would not do", MODE("write: {deny: notes}", READ_ONLY), NO_PARENT, CLASS_WRITE,
	  "notes", "deny own", "*", "remove the deny of 'notes' *" },
	{ "launched read-only", MODE("{}", LAUNCHED_READ_ONLY), NO_PARENT, CLASS_WRITE, "notes",
	  "deny mode", "launch without the read-only profile, *",
	  "launch session child anew without the read-only profile, *" },
	{ "the parent was launched read-only", PLAIN, MODE("{}", LAUNCHED_READ_ONLY), CLASS_WRITE,
	  "notes", "deny parent", "launch session outer anew without *",
	  "launch session outer anew without *" },
	{ "restores, then reads, then writes", OWN("read: {grant: ~/.aws}"), MODE("{}", READ_ONLY),
	  CLASS_WRITE, "~/.aws/a", "deny parent",
	  "cordon mode outer restore && cordon grant outer read ~/.aws/a && cordon grant outer write ~/.aws/a; then launch with --grant-write ~/.aws/a",
	  "cordon mode outer restore && cordon grant outer read ~/.aws/a && cordon grant outer write ~/.aws/a && cordon grant child write ~/.aws/a" },
	{ "a project lets an allowed socket through", PROJECT("connect: {allow: 'unix:@s'}", ""),
	  NO_PARENT, CLASS_CONNECT, "unix:@s", "allow own", "", "" },
	{ "env is the launcher's", PLAIN, OWN("env: {deny: A_TOKEN}"), CLASS_ENV, "A_TOKEN",
	  "deny own", "--grant-env A_TOKEN", "--grant-env A_TOKEN" },
};

static void assert_remedy(const struct layers *layers, const char *session,
			  const struct access *access, const char *glob)
{
	_cleanup_(remedy_clear) struct remedy remedy = { 0 };
	_cleanup_free_ char *text = NULL;

	remedy_find(layers, session, access, &remedy);
	text = remedy_format(&remedy);
	layered_assert(layered_shorten(text), glob);
}

static void test_row(void **state)
{
	const struct row *row = *state;
	_cleanup_(layers_clear) struct layers layers = { 0 };
	_cleanup_(access_clear) struct access access = { 0 };
	_cleanup_(judges_clear) struct judges judges = { 0 };
	struct diag diag = { 0 };
	struct finding finding;

	playground_reset(NULL);
	layered_add(&row->session, NULL, &layers);
	layered_add(&row->parent, LAYERED_PARENT, &layers);
	assert_int_equal(access_resolve(row->class, row->target, &access, &diag), 0);

	assert_int_equal(judges_init(&layers, &judges, &diag), 0);
	assert_int_equal(judges_access(&judges, &access, &finding, &diag), 0);
	layered_assert(xasprintf("%s %s", verdict_names[finding.verdict],
				 cause_layer_names[finding_layer(&finding)]),
		       row->finding);
	assert_remedy(&layers, NULL, &access, row->at_launch);
	assert_remedy(&layers, LAYERED_SESSION, &access, row->running);
}

int main(void)
{
	return rows_run(rows, test_row);
}
