/* cordon log: prints the audit log. */
#include "base/timestamp.h"
#include "cli/common/usage.h"
#include "client/client.h"
#include "explain/record.h"
#include "explain/text.h"

#define RECONNECT_USEC 250000

static const char help[] =
	"Usage: cordon log [--follow] [--session SESSION] [--since TIME] [--json]\n"
	"\n"
	"Prints your audit records, oldest first: everyone's for root, and inside a session only\n"
	"those of that session and the ones nested in it.\n"
	"\n"
	"  -f, --follow           Go on printing records as they are written\n"
	"      --session SESSION  Only this session, running or ended. A name means the newest\n"
	"                         session that had it\n"
	"      --since TIME       Only from TIME on: a span such as 30s, 10m, 2h, 1d or 1w, or\n"
	"                         2026-01-31, 2026-01-31T12:00 (local) or 2026-01-31T12:00:00Z\n"
	"      --json             Print one object a record\n"
	"  -h, --help             Print this help\n";

struct log_view {
	const char *session;
	uint64_t since;
	bool follow;
	bool json;
	/* The id of that session. */
	char *id;
};

static void print_text(const json_t *record)
{
	_cleanup_free_ char *time = print_time(record, "time"), *text = record_describe(record);

	printf("%s %s\n", time, text);
}

static void print_record(json_t *record, void *context)
{
	const struct log_view *view = context;

	/* The daemon also selects sessions that have the id as their name. */
	if (view->id && !streq(json_member_text(record, "session") ?: "", view->id))
		return;
	if (view->json)
		print_json(record, stdout);
	else
		print_text(record);
	if (view->follow)
		fflush(stdout);
}

/* The newest session stands, but an id beats any name. */
static void consider_session(json_t *record, void *context)
{
	const char *id = json_member_text(record, "session");
	struct log_view *view = context;

	if (!id || (view->id && streq(view->id, view->session)))
		return;
	free(view->id);
	view->id = xstrdup(id);
}

static int search_session(struct log_view *view, const char *event, struct diag *diag)
{
	json_auto_t *query =
		json_pack("{s:o, s:s*}", "session", json_bytes(view->session), "event", event);

	return client_read_log(query, consider_session, view, diag);
}

static int find_session(struct log_view *view, struct diag *diag)
{
	int r = search_session(view, "session-start", diag);

	/* Rotation may have taken the start of a long session. */
	if (r == 0 && !view->id)
		r = search_session(view, NULL, diag);
	if (r < 0 || view->id)
		return r;
	diag_set(diag, -ESRCH, "no session '%s' is in the log that you may read", view->session);
	return diag_fix(diag, -ESRCH, "'cordon log' shows the ids and names");
}

/* Returns only on an error that a restart of the daemon does not explain. */
static int follow(json_t *query, struct log_view *view, struct diag *diag)
{
	bool connected = true;

	while (!ferror(stdout)) {
		int r;

		/* After a gap, a call that returns at once shows that the daemon is back. */
		json_object_set_new(query, "wait", json_boolean(connected));
		r = client_read_log(query, print_record, view, diag);
		if (r == -ENOTCONN) {
			if (connected) {
				diag_set(diag, r, "cordond has gone; waiting for it to return");
				diag_print(diag, "warning", stderr);
			}
			usleep(RECONNECT_USEC);
		} else if (r < 0 && r != -ETIMEDOUT) {
			return r;
		}
		connected = r != -ENOTCONN;
	}
	return 0;
}

static int print_log(struct log_view *view, struct diag *diag)
{
	json_auto_t *query = NULL;
	int r = view->session ? find_session(view, diag) : 0;

	if (r < 0)
		return r;
	query = json_pack("{s:s*, s:I}", "session", view->id, "since", (json_int_t)view->since);
	r = client_read_log(query, print_record, view, diag);
	return r == 0 && view->follow ? follow(query, view, diag) : r;
}

int command_log(int argc, char **argv)
{
	static const struct option options[] = {
		{ "follow", no_argument, NULL, 'f' },
		{ "session", required_argument, NULL, 's' },
		{ "since", required_argument, NULL, 't' },
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	_cleanup_(diag_clear) struct diag diag = { 0 };
	struct log_view view = { 0 };
	int option, r;

	while ((option = usage_next_option(argc, argv, "fh", options)) >= 0) {
		switch (option) {
		case 'f':
			view.follow = true;
			break;
		case 's':
			if (!*optarg)
				return usage_error("log", "--session needs a value");
			view.session = optarg;
			break;
		case 't':
			if (timestamp_parse(optarg, timestamp_now(), &view.since) < 0)
				return usage_error(
					"log",
					"--since takes a span such as 10m or a time such as 2026-01-31T12:00, not '%s'",
					optarg);
			break;
		case 'j':
			view.json = true;
			break;
		case 'h':
			return usage_help(help);
		default:
			return EXIT_USAGE;
		}
	}
	if (optind < argc)
		return usage_error("log", "unexpected argument '%s'", argv[optind]);

	r = print_log(&view, &diag);
	free(view.id);
	return r < 0 ? usage_failure(&diag) : EXIT_SUCCESS;
}
