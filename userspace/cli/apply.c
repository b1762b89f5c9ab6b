/* cordon apply: shows the changes that were held back, and makes or drops them. */
#include <dirent.h>

#include "base/escape.h"
#include "base/path.h"
#include "cli/common/usage.h"
#include "client/client.h"
#include "config/workspace/trail.h"
#include "config/workspace/workspace.h"
#include "explain/text.h"
#include "proto/wire.h"
#include "vet/apply.h"

static const char help[] =
	"Usage: cordon apply [--dry-run | --discard] [--yes] [--json] [SESSION [PATH]...]\n"
	"\n"
	"Shows the changes that were held back in a session, as they could run outside it, and\n"
	"makes them. On a terminal it asks about each one first. With PATH, it takes only the\n"
	"files at or below that. With no SESSION, it only shows those of all sessions.\n"
	"\n"
	"  -n, --dry-run  Only show them\n"
	"      --discard  Drop them instead\n"
	"  -y, --yes      Do not ask\n"
	"      --json     Print one object a change, and do not ask\n"
	"  -h, --help     Print this help\n";

struct order {
	char *home;
	struct strv paths;
	bool only_shows;
	bool discards;
	bool asks;
	bool json;
	size_t found;
	bool has_failed;
};

static bool order_selects(const struct order *order, const char *path)
{
	vec_foreach(given, &order->paths)
		if (path_below(path, *given))
			return true;
	return !order->paths.count;
}

static void print_change(const char *session, const char *path, const struct strv *lines)
{
	_cleanup_free_ char *shown = escape_terminal(path);

	printf("%s (session %s)\n", shown, session);
	print_lines(lines);
}

static bool user_agrees(const struct order *order)
{
	_cleanup_free_ char *answer = NULL;
	size_t capacity = 0;

	if (!order->asks)
		return true;
	printf("%s this change? [y/N] ", order->discards ? "Drop" : "Make");
	fflush(stdout);
	return getline(&answer, &capacity, stdin) > 0 && (*answer == 'y' || *answer == 'Y');
}

/* Returns what has become of the change. */
static const char *record_settle(struct order *order, const struct store_record *record)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };

	if (order->only_shows || !user_agrees(order))
		return "held-back";
	if (order->discards) {
		apply_discard(record);
		return "discarded";
	}
	if (apply_record(order->home, record, &diag) == 0)
		return "applied";
	order->has_failed = usage_failure(&diag);
	return "held-back";
}

static void record_take(struct order *order, const char *session, const char *directory,
			unsigned int number)
{
	_cleanup_(store_record_clear) struct store_record record = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_(strv_clear) struct strv lines = { 0 };
	json_auto_t *line = NULL;
	const char *state;

	if (store_read_record(directory, number, &record, &diag) < 0) {
		order->found++;
		order->has_failed = usage_failure(&diag);
		return;
	}
	if (!order_selects(order, record.path))
		return;
	order->found++;
	apply_describe(&record, &lines);
	if (!order->json)
		print_change(session, record.path, &lines);
	state = record_settle(order, &record);
	if (!streq(state, "held-back"))
		store_remove(directory, number);
	line = json_pack("{ss so so ss}", "session", session, "target", json_bytes(record.path),
			 "change", json_strv(&lines), "state", state);
	if (order->json)
		print_json(line, stdout);
	else if (!streq(state, "held-back"))
		printf("  %s\n", state);
}

static void session_take(struct order *order, const char *session)
{
	_cleanup_free_ char *directory = store_directory(order->home, STORE_HELD, session);
	_cleanup_(store_numbers_clear) struct store_numbers numbers = { 0 };

	if (strlen(session) != SESSION_ID_LENGTH || session[strspn(session, "0123456789abcdef")])
		return;
	store_list(directory, &numbers);
	vec_foreach(number, &numbers.all)
		record_take(order, session, directory, *number);
	if (!order->only_shows)
		rmdir(directory);
}

static void sessions_show(struct order *order)
{
	_cleanup_free_ char *all = store_directory(order->home, STORE_HELD, NULL);
	struct dirent **entries = NULL;
	int count = scandir(all, &entries, NULL, alphasort);

	order->only_shows = true;
	for (int i = 0; i < count; i++) {
		session_take(order, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	if (!order->json)
		puts(order->found ? "To make those of one session: cordon apply SESSION" :
				    "No change is held back.");
}

/* The file may be a link, or be gone. Only the directories on the way are resolved. */
static int order_add_path(struct order *order, const char *given, struct diag *diag)
{
	_cleanup_free_ char *here = getcwd(NULL, 0);
	_cleanup_free_ char *whole = xasprintf("%s/%s", *given == '/' || !here ? "" : here, given);
	_cleanup_(trail_clear) struct trail trail = { 0 };
	int r = trail_follow(whole, &trail, diag);

	vec_foreach(hop, &trail.hops)
		strv_add(&order->paths, hop->path);
	if (r == 0)
		strv_add(&order->paths, trail.end);
	return r;
}

static int order_run(struct order *order, int count, char **operands, struct diag *diag)
{
	int r = workspace_find_home(&order->home, diag);

	if (r == 0 && client_in_session())
		return diag_fix(diag,
				diag_set(diag, -EPERM, "this cannot be done from inside a session"),
				"run the command in another terminal");
	for (int i = 1; i < count; i++)
		r = r ?: order_add_path(order, operands[i], diag);
	if (r < 0)
		return r;
	if (!count) {
		sessions_show(order);
		return 0;
	}
	session_take(order, operands[0]);
	if (order->found)
		return 0;
	diag_set(diag, -ENOENT, "no %schange is held back in session '%s'",
		 count > 1 ? "such " : "", operands[0]);
	return diag_fix(diag, -ENOENT, "'cordon apply' alone lists what is");
}

static void order_clear(struct order *order)
{
	free(order->home);
	strv_clear(&order->paths);
}

int command_apply(int argc, char **argv)
{
	static const struct option options[] = {
		{ "dry-run", no_argument, NULL, 'n' }, { "discard", no_argument, NULL, 'd' },
		{ "yes", no_argument, NULL, 'y' },     { "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },    { 0 },
	};
	_cleanup_(order_clear) struct order order = { .asks = isatty(STDIN_FILENO) };
	_cleanup_(diag_clear) struct diag diag = { 0 };

	for (int option; (option = usage_next_option(argc, argv, "nyh", options)) != -1;) {
		if (option == 'h')
			return usage_help(help);
		if (option == '?')
			return EXIT_USAGE;
		order.only_shows |= option == 'n';
		order.discards |= option == 'd';
		order.json |= option == 'j';
		order.asks &= option != 'y' && option != 'j';
	}
	if (order.discards && (order.only_shows || optind == argc))
		return usage_error(argv[0], "--discard takes a session, and no --dry-run");
	if (order_run(&order, argc - optind, argv + optind, &diag) < 0)
		return usage_failure(&diag);
	return order.has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
