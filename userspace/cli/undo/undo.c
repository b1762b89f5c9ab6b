/* cordon undo: takes back what a session has changed. */
#include "base/escape.h"
#include "base/timestamp.h"
#include "cli/common/print.h"
#include "cli/undo/review.h"
#include "explain/text.h"
#include "undo/changes/repository.h"
#include "undo/changes/restore.h"
#include "usage/usage.h"

/* A question lists so many paths. */
#define ASKED_PATHS 20

static struct {
	const char *session;
	uint32_t to;
	bool has_to;
	bool dry_run, yes, force, redo, list, json;
} given;

static const struct {
	const char *name;
	const char *text;
} obstacles[OBSTACLES] = {
	[OBSTACLE_OTHERS] = { "changed-by-others", "someone else has changed it" },
	[OBSTACLE_REPOSITORY] = { "repository",
				  "someone else has changed other files of the repository" },
	[OBSTACLE_UNVETTED] = { "unvetted",
				"it could run by itself, and may not have been vetted then" },
	[OBSTACLE_UNKEPT] = { "not-kept", "its old contents were not kept" },
	[OBSTACLE_PARENT] = { "parent", "a directory above it is left alone" },
	[OBSTACLE_NOT_EMPTY] = { "not-empty", "it holds files that stay" },
	[OBSTACLE_ERROR] = { "error", NULL },
};

struct outcome_counts {
	size_t restored, removed, left, forceable;
};

static const char *change_action(const struct change *change)
{
	return change->obstacle ? "leave" : change->kind == CHANGE_ADDED ? "remove" : "restore";
}

/* A directory that stays for the sake of its files needs no line of its own. */
static bool change_is_listed(const struct change *change)
{
	if (!change->is_selected || change->kind < CHANGE_ADDED ||
	    (change->obstacle == OBSTACLE_NOT_EMPTY && change->kind == CHANGE_ADDED))
		return false;
	return change_is_shown(change) ||
	       (change->obstacle && !S_ISDIR(change->found_mode) && change->found_mode) ||
	       change->obstacle == OBSTACLE_ERROR;
}

static void change_print(const struct review *review, const struct change *change, FILE *stream)
{
	_cleanup_free_ char *name = escape_terminal(review_name(review, change->path));

	fprintf(stream, "%-8s %s%s", change_action(change), name,
		S_ISDIR(change->state.mode ?: change->found_mode) ? "/" : "");
	if (change->obstacle)
		fprintf(stream, ": %s",
			obstacles[change->obstacle].text ?: strerror(-change->error));
	fputc('\n', stream);
}

static void change_print_json(const struct review *review, const struct change *change)
{
	json_t *line = review_describe(review, change);

	json_object_update_new(
		line,
		json_pack("{ss ss* ss*}", "action", change_action(change), "reason",
			  obstacles[change->obstacle].name, "error",
			  change->obstacle == OBSTACLE_ERROR ? strerror(-change->error) : NULL));
	print_json_new(line, stdout);
}

/* Counts all, and prints what is left alone and up to 'most' of the rest. A .git is one line. */
static struct outcome_counts review_print(const struct review *review, size_t most, FILE *stream)
{
	struct outcome_counts counts = { 0 };
	_cleanup_free_ char *repository = NULL;
	size_t shown = 0;

	vec_foreach(each, &review->changes.all) {
		const struct change *change = *each;
		size_t length = repository_length(change->path);

		if (!change_is_listed(change))
			continue;
		*(change->obstacle	       ? &counts.left :
		  change->kind == CHANGE_ADDED ? &counts.removed :
						 &counts.restored) += 1;
		counts.forceable += change->obstacle && change->obstacle <= OBSTACLE_UNVETTED;
		if (given.json && stream == stdout) {
			change_print_json(review, change);
		} else if (length && change->path[length] &&
			   (!change->obstacle || change->obstacle == OBSTACLE_REPOSITORY)) {
			struct change whole = { .kind = CHANGE_CHANGED,
						change->obstacle,
						.state.mode = S_IFDIR };

			if ((repository && strlen(repository) == length &&
			     startswith(change->path, repository)) ||
			    (!most && !change->obstacle))
				continue;
			free(repository);
			whole.path = repository = xstrndup(change->path, length);
			change_print(review, &whole, stream);
		} else if (change->obstacle || shown++ < most) {
			change_print(review, change, stream);
		}
	}
	if (most && shown > most)
		fprintf(stream, "and %zu more, which --dry-run lists\n", shown - most);
	return counts;
}

static bool review_has_due(const struct review *review)
{
	vec_foreach(change, &review->changes.all)
		if (change_is_due(*change))
			return true;
	return false;
}

static int review_plan(struct review *review, bool writes, struct diag *diag)
{
	uint32_t checkpoint = given.to, until = UINT32_MAX;
	int r = review_read(review, writes, diag);

	if (r == 0 && given.redo && !restore_find_redo(&review->tree, &checkpoint, &until))
		return diag_fix(
			diag,
			diag_set(diag, -ENOENT, "session %s has no undo to take back", review->id),
			"see 'cordon undo --list'");
	r = r ?: review_compare(review, checkpoint, diag);
	if (r == 0)
		restore_select(&review->changes, &review->paths, until, given.force);
	return r;
}

/* The session is not frozen while the user reads, so the plan is made again afterwards. */
static int user_agrees(struct review *review, struct diag *diag)
{
	_cleanup_free_ char *answer = NULL;
	struct outcome_counts counts;
	size_t capacity = 0;
	int r = review_plan(review, false, diag);

	if (r < 0 || !review_has_due(review))
		return r ?: true;
	counts = review_print(review, ASKED_PATHS, stderr);
	review_release(review);
	fprintf(stderr, "Restore %zu and remove %zu of session %s? [y/N] ", counts.restored,
		counts.removed, review->id);
	return getline(&answer, &capacity, stdin) > 0 && (*answer == 'y' || *answer == 'Y');
}

static void review_conclude(const struct review *review, const struct outcome_counts *counts,
			    bool has_run)
{
	if (review->tree.is_incomplete)
		print_diag("warning", NULL,
			   "session %s may have added files that undo does not know of",
			   review->id);
	if (given.json)
		return;
	vec_foreach(path, &review->changes.left_out) {
		_cleanup_free_ char *name = escape_terminal(review_name(review, *path));

		if (review_selects(review, *path) && !given.redo)
			printf("%-8s %s: undo leaves it out\n", "skip", name);
	}
	if (!counts->restored && !counts->removed && !counts->left)
		print_diag("note", review->hint, "there is nothing%s to take back in session %s",
			   review->paths.count ? " there" : "", review->id);
	else if (has_run)
		printf("Restored %zu and removed %zu.%s\n", counts->restored, counts->removed,
		       given.redo ? "" : " 'cordon undo --redo' takes this back.");
	if (counts->forceable)
		printf("%zu left alone. --force takes %s back too, and keeps what it replaces.\n",
		       counts->left,
		       counts->forceable == counts->left ? counts->left == 1 ? "it" : "them" :
							   "some");
}

static int review_list(struct review *review, struct diag *diag)
{
	static const char *const kinds[CHECKPOINT_KINDS] = { "start", "prompt", "manual",
							     "undo",  "redo",	"resume" };
	_cleanup_(strv_clear) struct strv cells = { 0 };
	int r = review_read(review, false, diag);

	vec_foreach(checkpoint, &review->tree.checkpoints) {
		if (given.json) {
			print_packed(stdout, "{ss sI ss ss so}", "session", review->id,
				     "checkpoint", (json_int_t)checkpoint->number, "time",
				     timestamp_format(checkpoint->time).text, "kind",
				     kinds[checkpoint->kind], "label",
				     json_bytes(checkpoint->label));
			continue;
		}
		vec_push(&cells, xasprintf("%u", checkpoint->number));
		vec_push(&cells, time_text(checkpoint->time));
		strv_add(&cells, kinds[checkpoint->kind]);
		vec_push(&cells, escape_terminal(checkpoint->label));
	}
	if (cells.count)
		print_columns("N TIME KIND LABEL", &cells);
	else if (r == 0 && !given.json)
		print_diag("note", review->hint, "session %s has changed nothing", review->id);
	return r;
}

static int undo_check_usage(const struct invocation *invocation)
{
	if (given.list &&
	    (given.has_to || given.redo || given.force || given.dry_run || invocation->count))
		return usage_error("--list goes only with --session and --json");
	if (given.redo && (given.has_to || invocation->count))
		return usage_error(
			"--redo takes back a whole undo; for a part, give a PATH with --to N");
	if (!given.list && !given.dry_run && !given.yes && !isatty(STDIN_FILENO))
		return usage_error(
			"there is no terminal to ask on; give --yes, or --dry-run to see the plan");
	return 0;
}

static int undo_run(const struct invocation *invocation)
{
	_cleanup_(review_clear) struct review review = REVIEW_EMPTY;
	struct diag *diag = invocation->diag;
	struct outcome_counts counts;
	int r = undo_check_usage(invocation);
	bool runs;

	given.json = invocation->json;
	r = r ?: review_find(&review, given.session, invocation->operands, diag);
	if (r || given.list)
		return r ?: review_list(&review, diag);
	r = given.dry_run || given.yes ? true : user_agrees(&review, diag);
	if (r <= 0)
		return r ?: EXIT_FAILURE;
	r = review_plan(&review, !given.dry_run, diag);
	if (r < 0)
		return r;
	runs = !given.dry_run && review_has_due(&review);
	r = runs ? restore_run(&review.changes, given.redo ? CHECKPOINT_REDO : CHECKPOINT_UNDO) : 0;
	if (r < 0)
		return diag_fix(
			diag, diag_set_errno(diag, r, "cannot keep what undo would replace"),
			"make room in ~/.local/state/cordon, and run this again; nothing has changed");
	review_release(&review);
	counts = review_print(&review, given.dry_run ? SIZE_MAX : 0, stdout);
	review_conclude(&review, &counts, runs);
	return counts.left ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int take_to(const char *name, const char *value)
{
	given.has_to = true;
	return review_parse_checkpoint(name, value, &given.to);
}

static const struct command_option undo_options[] = {
	{ "session", 0, "SESSION",
	  "An id or a name (default: the latest session of this workspace)",
	  .text = &given.session },
	{ "to", 0, "N", "Go back to checkpoint N, and not to the session's start",
	  .take = take_to },
	{ "list", .help = "List the checkpoints", .flag = &given.list },
	{ "redo", .help = "Take back the latest undo", .flag = &given.redo },
	{ "dry-run", 'n', .help = "Only show what would be done", .flag = &given.dry_run },
	{ "force", 'f', .help = "Also replace what someone else has changed",
	  .flag = &given.force },
	{ "yes", 'y', .help = "Do not ask. With no terminal, this is needed", .flag = &given.yes },
	{ 0 },
};

const struct command_spec command_undo = {
	.name = "undo",
	.summary = "Take back what a session has changed",
	.forms = { "[PATH]..." },
	.about =
		"Restores what a session has changed or removed at or below each PATH, or anywhere, and\n"
		"removes what it has added. What this replaces is kept too. A file that someone else has\n"
		"changed is left alone. A running session is frozen meanwhile.\n",
	.options = undo_options,
	.json = "Print one object a path, or a checkpoint",
	.epilogue = "Exits 1 if something was left alone.\n",
	.run = undo_run,
};
