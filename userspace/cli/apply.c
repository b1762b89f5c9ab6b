/* cordon apply: shows the changes that were held back, and makes or drops them. */
#include "base/escape.h"
#include "base/path.h"
#include "cli/common/print.h"
#include "client/client.h"
#include "config/workspace/trail.h"
#include "config/workspace/workspace.h"
#include "usage/usage.h"
#include "vet/apply.h"

static struct {
	bool dry_run;
	bool discard;
	bool yes;
	bool json;
} given;

struct review {
	char *home;
	struct strv paths;
	size_t found;
	bool has_failed;
};

static bool review_selects(const struct review *review, const char *path)
{
	vec_foreach(chosen, &review->paths)
		if (path_below(path, *chosen))
			return true;
	return !review->paths.count;
}

static bool user_agrees(void)
{
	_cleanup_free_ char *answer = NULL;
	size_t capacity = 0;

	if (given.yes || given.json || !isatty(STDIN_FILENO))
		return true;
	printf("%s this change? [y/N] ", given.discard ? "Drop" : "Make");
	fflush(stdout);
	return getline(&answer, &capacity, stdin) > 0 && (*answer == 'y' || *answer == 'Y');
}

/* Makes, drops or leaves the change, and returns its new state. */
static const char *record_settle(struct review *review, const struct store_record *record)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };

	if (given.dry_run || !user_agrees())
		return "held-back";
	if (given.discard) {
		apply_discard(record);
		return "discarded";
	}
	if (apply_record(review->home, record, &diag) == 0)
		return "applied";
	review->has_failed = usage_failure(&diag);
	return "held-back";
}

static void record_take(struct review *review, const char *session, const char *directory,
			unsigned int number)
{
	_cleanup_(store_record_clear) struct store_record record = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_(strv_clear) struct strv lines = { 0 };
	json_auto_t *line = NULL;
	const char *state;

	if (store_read_record(directory, number, &record, &diag) < 0) {
		review->found++;
		review->has_failed = usage_failure(&diag);
		return;
	}
	if (!review_selects(review, record.path))
		return;
	review->found++;
	apply_describe(&record, &lines);
	if (!given.json) {
		_cleanup_free_ char *shown = escape_terminal(record.path);

		printf("%s (session %s)\n", shown, session);
		print_lines(&lines);
	}
	state = record_settle(review, &record);
	if (!streq(state, "held-back"))
		store_remove(directory, number);
	line = json_pack("{ss so so ss}", "session", session, "target", json_bytes(record.path),
			 "change", json_strv(&lines), "state", state);
	if (given.json)
		print_json(line, stdout);
	else if (!streq(state, "held-back"))
		printf("  %s\n", state);
}

static void session_take(struct review *review, const char *session)
{
	_cleanup_free_ char *directory = store_directory(review->home, STORE_HELD, session);
	_cleanup_free_ unsigned int *numbers = NULL;

	if (strlen(session) != SESSION_ID_LENGTH || session[strspn(session, "0123456789abcdef")])
		return;
	for (int i = 0, count = store_list(directory, &numbers); i < count; i++)
		record_take(review, session, directory, numbers[i]);
	if (!given.dry_run)
		rmdir(directory);
}

static void sessions_show(struct review *review)
{
	_cleanup_free_ char *all = store_directory(review->home, STORE_HELD, NULL);
	struct dirent **entries = NULL;
	int count = scandir(all, &entries, NULL, alphasort);

	given.dry_run = true;
	for (int i = 0; i < count; i++) {
		session_take(review, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	if (!given.json)
		puts(review->found ? "To make those of one session: cordon apply SESSION" :
				     "No change is held back.");
}

/* The file may be a link, or be gone. Only the directories on the way are resolved. */
static int review_add_path(struct review *review, const char *typed, struct diag *diag)
{
	_cleanup_free_ char *here = getcwd(NULL, 0);
	_cleanup_free_ char *whole = xasprintf("%s/%s", *typed == '/' || !here ? "" : here, typed);
	_cleanup_(trail_clear) struct trail trail = { 0 };
	int r = trail_follow(whole, &trail, diag);

	vec_foreach(hop, &trail.hops)
		strv_add(&review->paths, hop->path);
	if (r == 0)
		strv_add(&review->paths, trail.end);
	return r;
}

static int review_run(struct review *review, int count, char **operands, struct diag *diag)
{
	int r = workspace_find_home(&review->home, diag);

	if (r == 0 && client_in_session())
		return diag_fix(diag,
				diag_set(diag, -EPERM, "this cannot be done from inside a session"),
				"run the command in another terminal");
	for (int i = 1; i < count; i++)
		r = r ?: review_add_path(review, operands[i], diag);
	if (r < 0)
		return r;
	if (!count) {
		sessions_show(review);
		return 0;
	}
	session_take(review, operands[0]);
	if (review->found)
		return 0;
	diag_set(diag, -ENOENT, "no %schange is held back in session '%s'",
		 count > 1 ? "such " : "", operands[0]);
	return diag_fix(diag, -ENOENT, "'cordon apply' alone lists what is");
}

static void review_clear(struct review *review)
{
	free(review->home);
	strv_clear(&review->paths);
}

static int apply_run(const struct invocation *invocation)
{
	_cleanup_(review_clear) struct review review = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };

	given.json = invocation->json;
	if (given.discard && (given.dry_run || !invocation->count))
		return usage_error("--discard takes a session, and no --dry-run");
	if (review_run(&review, (int)invocation->count, invocation->operands, &diag) < 0)
		return usage_failure(&diag);
	return review.has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct command_option apply_options[] = {
	{ "dry-run", 'n', .help = "Only show them", .flag = &given.dry_run },
	{ "discard", .help = "Drop them instead", .flag = &given.discard },
	{ "yes", 'y', .help = "Do not ask", .flag = &given.yes },
	{ 0 },
};

const struct command_spec command_apply = {
	.name = "apply",
	.summary = "Show the changes that were held back, and make them",
	.forms = { "[SESSION [PATH]...]" },
	.about =
		"Shows the changes that were held back in a session, as they could run outside it, and\n"
		"makes them. On a terminal it asks about each one first. With PATH, it takes only the\n"
		"files at or below that. With no SESSION, it only shows those of all sessions.\n",
	.options = apply_options,
	.json = "Print one object a change, and do not ask",
	.run = apply_run,
};
