/* cordon ps: lists running sessions. */
#include "cli/common/columns.h"
#include "cli/common/usage.h"
#include "client/client.h"
#include "explain/text.h"

static const char help[] =
	"Usage: cordon ps [--json]\n"
	"\n"
	"Lists your running sessions, or everyone's for root. A nested session is indented\n"
	"under its parent.\n"
	"\n"
	"      --json  Print one object a session, with its cgroup and the guarantees it gave up\n"
	"  -h, --help  Print this help\n";

static const struct column {
	const char *title;
	const char *key;
	char *(*print)(const json_t *session, const char *key);
} columns[] = {
	{ "SESSION", "session", print_member },
	{ "NAME", "name", print_member },
	{ "USER", "uid", print_user },
	{ "PID", "pid", print_member },
	{ "MODE", "mode", print_member },
	{ "STARTED", "started", print_time },
	{ "PROCESSES", "processes", print_member },
	{ "REFUSALS", "refusals", print_member },
	{ "WORKSPACE", "workspace", print_member },
	{ "COMMAND", "command", print_member },
};

#define COLUMNS ARRAY_SIZE(columns)

static bool session_is(const json_t *session, const json_t *id)
{
	return json_equal(json_object_get(session, "session"), id);
}

static bool is_listed(const json_t *sessions, const json_t *id)
{
	const json_t *session;
	size_t i;

	json_array_foreach(sessions, i, session)
		if (session_is(session, id))
			return true;
	return false;
}

/* Adds the rows of a parent's children, each followed by its own. NULL stands for no parent. */
static void add_rows(struct strv *cells, const json_t *sessions, const json_t *parent, int depth)
{
	const json_t *session;
	size_t row;

	json_array_foreach(sessions, row, session) {
		const json_t *above = json_object_get(session, "parent");
		_cleanup_free_ char *id = NULL;

		if (parent ? !session_is(parent, above) : is_listed(sessions, above))
			continue;
		id = columns[0].print(session, columns[0].key);
		vec_push(cells, xasprintf("%*s%s", 3 * depth, depth ? "`- " : "", id));
		for (size_t i = 1; i < COLUMNS; i++)
			vec_push(cells, columns[i].print(session, columns[i].key));
		add_rows(cells, sessions, session, depth + 1);
	}
}

static void print_table(const json_t *sessions)
{
	_cleanup_(strv_clear) struct strv cells = { 0 };

	for (size_t i = 0; i < COLUMNS; i++)
		strv_add(&cells, columns[i].title);
	add_rows(&cells, sessions, NULL, 0);
	columns_print(&cells, COLUMNS);
}

int command_ps(int argc, char **argv)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	json_auto_t *reply = NULL;
	json_t *sessions, *session;
	int status;
	bool json;
	size_t i;

	if (!usage_read_options(argc, argv, help, &json, &status))
		return status;
	if (usage_check_operands(argc, argv, (const char *[]){ NULL }) != 0)
		return EXIT_USAGE;

	if (client_call("ps", NULL, &reply, &diag) < 0)
		return usage_failure(&diag);
	sessions = json_object_get(reply, "sessions");
	if (json)
		json_array_foreach(sessions, i, session)
			print_json(session, stdout);
	else
		print_table(sessions);
	return EXIT_SUCCESS;
}
