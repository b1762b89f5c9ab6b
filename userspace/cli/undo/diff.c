/* cordon diff: shows what a session has changed. */
#include "base/colour.h"
#include "base/escape.h"
#include "base/path.h"
#include "cli/common/print.h"
#include "cli/undo/patch.h"
#include "cli/undo/review.h"
#include "undo/changes/repository.h"
#include "usage/usage.h"

static struct {
	const char *session;
	uint32_t since;
	bool stat;
	bool no_pager;
} given;

struct diff {
	struct review *review;
	struct patcher patcher;
	struct diag *diag;
	uint64_t counts[CHANGE_KINDS];
	bool has_output;
};

/* Git takes a line that comes before a patch's first file, or between two, for a comment. */
static _printf_(3, 4) void diff_remark(struct diff *diff, const char *path, const char *format, ...)
{
	_cleanup_free_ char *name = escape_terminal(review_name(diff->review, path));
	_cleanup_free_ char *text = format_arguments(format);

	fprintf(diff->patcher.out, "%s%s: %s\n", given.stat ? "" : "# ", name, text);
	diff->has_output = true;
}

/* A .git is one line, unless a path in it is asked for. Returns the length of its path, or 0. */
static size_t diff_repository_of(const struct diff *diff, const struct change *change)
{
	size_t length = repository_length(change->path);

	vec_foreach(path, &diff->review->paths)
		if (strlen(*path) > length && path_below(change->path, *path))
			return 0;
	return length;
}

static bool diff_shows(const struct diff *diff, const struct change *change)
{
	return change_is_shown(change) && review_selects(diff->review, change->path);
}

static void diff_repository(struct diff *diff, struct change **top, bool json)
{
	const struct changes *changes = &diff->review->changes;
	json_int_t counts[CHANGE_KINDS] = { 0 };
	json_t *line;

	for (struct change **at = top;
	     at < changes->all.at + changes->all.count && path_below((*at)->path, (*top)->path);
	     at++)
		counts[(*at)->kind] += diff_shows(diff, *at) && diff_repository_of(diff, *at);
	if (!(counts[CHANGE_CHANGED] + counts[CHANGE_ADDED] + counts[CHANGE_REMOVED]))
		return;
	if (!json) {
		diff_remark(diff, (*top)->path, "%lld changed, %lld added, %lld removed",
			    counts[CHANGE_CHANGED], counts[CHANGE_ADDED], counts[CHANGE_REMOVED]);
		return;
	}
	line = review_describe(diff->review, *top);
	json_object_update_new(line,
			       json_pack("{ss s{sI sI sI}}", "change",
					 change_kind_names[MAX((*top)->kind, CHANGE_TIMES)],
					 "files", "changed", counts[CHANGE_CHANGED], "added",
					 counts[CHANGE_ADDED], "removed", counts[CHANGE_REMOVED]));
	print_json_new(line, stdout);
}

static int diff_stat(struct diff *diff, const struct change *change, bool json)
{
	_cleanup_free_ char *name = escape_terminal(review_name(diff->review, change->path));
	struct patch_result lines = { 0 };
	int r = given.stat ? patcher_count(&diff->patcher, change, &lines, diff->diag) : -ENODATA;
	json_t *line;

	if (r == -ECANCELED)
		return r;
	if (json) {
		line = review_describe(diff->review, change);
		if (r == 0 && !lines.is_binary)
			json_object_update_new(
				line, json_pack("{sI sI}", "lines_added", (json_int_t)lines.added,
						"lines_removed", (json_int_t)lines.removed));
		print_json_new(line, stdout);
		return 0;
	}
	fprintf(diff->patcher.out, "%-8s %s%s", change_kind_names[change->kind], name,
		S_ISDIR(change->now.mode ?: change->state.mode) ? "/" : "");
	if (r == 0 && lines.added + lines.removed)
		fprintf(diff->patcher.out, "  +%" PRIu64 " -%" PRIu64, lines.added, lines.removed);
	fprintf(diff->patcher.out, "%s%s\n",
		change->obstacle == OBSTACLE_UNKEPT ? "  (not kept)" : "",
		change->is_others ? "  (someone else has changed it too)" : "");
	return 0;
}

static const char *change_explain(const struct change *change, int error)
{
	if (change->obstacle == OBSTACLE_UNKEPT)
		return "and not kept";
	if (error == -EFBIG)
		return "and too large for a patch";
	if (error != -ENODATA)
		return "and cannot be read";
	if (change->kind == CHANGE_CHANGED && !change->has_other_contents)
		return "in its mode or its extended attributes";
	return S_ISDIR(change->now.mode ?: change->state.mode) ? "an empty directory" :
								 "a special file";
}

/* Git applies a patch only inside the work tree. */
static int diff_patch(struct diff *diff, const struct change *change)
{
	const char *name = review_name(diff->review, change->path),
		   *kind = change_kind_names[change->kind];
	int r;

	if (*name == '/' && !diff->review->paths.count) {
		diff_remark(diff, change->path,
			    "%s outside the workspace; give its path to see how", kind);
		return 0;
	}
	if (change->is_others)
		diff_remark(diff, change->path, "someone else has changed it too");
	r = patcher_print(&diff->patcher, change, name, diff->diag);
	if (r < 0 && r != -ECANCELED)
		diff_remark(diff, change->path, "%s, %s", kind, change_explain(change, r));
	return r == -ECANCELED ? r : 0;
}

static void diff_left_out(struct diff *diff, bool json)
{
	const struct review *review = diff->review;

	vec_foreach(path, &review->changes.left_out) {
		_cleanup_free_ char *plain =
			xstrndup(*path, strlen(*path) - (strrchr(*path, '/')[1] == '\0'));

		if (!review_selects(review, plain))
			continue;
		if (json)
			print_packed(stdout, "{ss so ss ss sb sb}", "session", review->id, "path",
				     json_bytes(review_name(review, plain)), "change", "changed",
				     "type", streq(plain, *path) ? "file" : "directory", "kept",
				     false, "by_others", false);
		else
			diff_remark(diff, *path, "changed, and not kept, as undo leaves it out");
	}
}

static int diff_print(struct diff *diff, bool json)
{
	struct changes *changes = &diff->review->changes;
	int r = 0;

	vec_foreach(change, &changes->all)
		if (repository_length((*change)->path) == strlen((*change)->path))
			diff_repository(diff, change, json);
	diff_left_out(diff, json);
	vec_foreach(change, &changes->all) {
		if (r < 0 || !diff_shows(diff, *change) || diff_repository_of(diff, *change))
			continue;
		r = json || given.stat ? diff_stat(diff, *change, json) : diff_patch(diff, *change);
		diff->counts[(*change)->kind]++;
		diff->has_output = true;
		if (ferror(diff->patcher.out))
			break;
	}
	if (given.stat && !json && diff->has_output)
		fprintf(diff->patcher.out,
			"%" PRIu64 " changed, %" PRIu64 " added, %" PRIu64 " removed\n",
			diff->counts[CHANGE_CHANGED], diff->counts[CHANGE_ADDED],
			diff->counts[CHANGE_REMOVED]);
	return r;
}

/* The user's PATH may lead into the workspace, so the default pager is not looked up in it. */
static FILE *pager_open(void)
{
	const char *pager = getenv("PAGER");

	if (!pager)
		pager = access("/usr/bin/less", X_OK) == 0 ? "/usr/bin/less" : "";
	if (!*pager || given.no_pager || !isatty(STDOUT_FILENO))
		return NULL;
	setenv("LESS", "FRX", false);
	/* PAGER is a command line for the shell, as it is for git and man. */
	return popen(pager, "we"); /* NOLINT(cert-env33-c) */
}

static int diff_run(const struct invocation *invocation)
{
	_cleanup_(review_clear) struct review review = REVIEW_EMPTY;
	struct diff diff = { &review,
			     { &review.changes, .out = stdout },
			     .diag = invocation->diag };
	FILE *pager;
	int r = review_find(&review, given.session, invocation->operands, diff.diag);

	r = r ?: review_read(&review, false, diff.diag);
	r = r ?: review_compare(&review, given.since, diff.diag);
	if (r < 0)
		return r;
	diff.patcher.is_for_terminal = isatty(STDOUT_FILENO);
	diff.patcher.has_colour = *colour_of("ok", stdout).on;
	/* A reader that leaves early must not keep lent modes from being put back. */
	signal(SIGPIPE, SIG_IGN);
	pager = invocation->json || !review.changes.all.count ? NULL : pager_open();
	diff.patcher.out = pager ?: stdout;
	r = diff_print(&diff, invocation->json);
	patcher_clear(&diff.patcher);
	changes_clear(&review.changes);
	if (pager)
		pclose(pager);
	if (r == 0 && review.tree.is_incomplete)
		print_diag("warning", NULL, "session %s may have added files that are not listed",
			   review.id);
	if (r == 0 && !diff.has_output && !invocation->json)
		print_diag("note", review.hint, "nothing%s differs from before session %s",
			   review.paths.count ? " there" : "", review.id);
	return r;
}

static int take_since(const char *name, const char *value)
{
	return review_parse_checkpoint(name, value, &given.since);
}

static const struct command_option diff_options[] = {
	{ "session", 0, "SESSION",
	  "An id or a name (default: the latest session of this workspace)",
	  .text = &given.session },
	{ "stat", .help = "List the files, with the lines that were added and removed",
	  .flag = &given.stat },
	{ "since", 0, "N", "Compare with checkpoint N, and not with the session's start",
	  .take = take_since },
	{ "no-pager", .help = "Use no pager on a terminal", .flag = &given.no_pager },
	{ 0 },
};

const struct command_spec command_diff = {
	.name = "diff",
	.summary = "Show what a session has changed",
	.forms = { "[PATH]..." },
	.about =
		"Shows what a session has changed at or below each PATH, or anywhere, as a patch that\n"
		"'git apply' accepts. A line that starts with '#' names what the patch leaves out. The\n"
		"session may still be running.\n",
	.options = diff_options,
	.json = "Print one object a path",
	.run = diff_run,
};
