#include "secrets/tracked.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/codec.h"
#include "base/path.h"
#include "config/lint/lint.h"
#include "rules/pattern.h"
#include "vet/git.h"
#include "vet/store.h"

/* If a note is lost, the only effect is that files with uncommitted changes are refused. */
#define NOTES "tracked-1" /* the number is the version of the format */
#define NOTE_MAX_BYTES (16U << 20)
#define MAX_FILES 2000

struct tracked_note {
	char *stamp;	     /* of the index, and of the parts that were looked for in it */
	struct strv indexed; /* the paths that have one of those parts */
	struct strv known;   /* those of them that are the user's to track, by known_name() */
};
DECLARE_CODEC(tracked_note)

const struct codec tracked_note_codec = OBJECT_CODEC(tracked_note,
	{ "stamp", FIELD(tracked_note, stamp), &codec_text, ALWAYS },
	{ "indexed", FIELD(tracked_note, indexed), &codec_texts, ALWAYS },
	{ "known", FIELD(tracked_note, known), &codec_texts, ALWAYS },
);

/* The longest piece of a pattern's last name that has no wildcard. */
static char *pattern_plain_part(const char *pattern)
{
	const char *best = "";
	size_t most = 0;

	for (const char *at = strrchr(pattern, '/') + 1; *at;) {
		size_t length = strcspn(at, "*?\\");

		if (length > most)
			best = at, most = length;
		at += length ?: 1;
	}
	return xstrndup(best, most);
}

static void policy_list_parts(const struct policy *policy, struct strv *out)
{
	vec_foreach(rule, &policy->rules)
		for (size_t i = 0; i < rule->match.count && rule->when == WHEN_NOT_OWN; i++)
			strv_take_unique(out, pattern_plain_part(rule->match.at[i]));
}

static bool plan_covers(const struct plan *plan, const char *pattern)
{
	const struct policy *const policies[] = { &plan->policy, &plan->project };

	for (size_t i = 0; i < ARRAY_SIZE(policies); i++)
		vec_foreach(rule, &policies[i]->rules)
			if (rule->when == WHEN_NOT_OWN && lint_rule_covers(rule, pattern))
				return true;
	return false;
}

static void plan_spare(struct plan *plan, const char *pattern)
{
	struct policy *const policies[] = { &plan->policy, &plan->project };

	for (size_t i = 0; i < ARRAY_SIZE(policies); i++)
		vec_foreach(rule, &policies[i]->rules)
			if (rule->when == WHEN_NOT_OWN)
				strv_take_unique(&rule->except, xstrdup(pattern));
}

/* Spares one file of the index if it may be. Returns whether it is the user's to track. */
static bool file_spare(struct plan *plan, const char *path, bool is_known, struct history *history)
{
	_cleanup_(vet_file_close) struct vet_file file = VET_FILE_CLOSED;
	_cleanup_(contents_clear) struct contents contents = { 0 };
	_cleanup_free_ char *pattern = pattern_quote(path);
	struct stat st;

	/* Git reads a link with no need to open it, and removing one would uncover its target. */
	if (!plan_covers(plan, pattern) || (lstat(path, &st) == 0 && !S_ISREG(st.st_mode)))
		return is_known;
	if (!is_known && vet_file_open(path, &file) == 0)
		contents = vet_file_read(&file);
	if (!is_known && (!S_ISREG(contents.mode) || !git_index_has(&file, &contents)))
		return false;
	plan_spare(plan, pattern);
	return is_known || (history && history_has(history, path, &contents));
}

static char *index_stamp(const char *index, const struct strv *parts)
{
	struct buf stamp = { 0 };
	struct stat st = { 0 };

	stat(index, &st);
	buf_addf(&stamp, "%lu %ld %ld.%ld", st.st_ino, st.st_size, st.st_ctim.tv_sec,
		 st.st_ctim.tv_nsec);
	vec_foreach(part, parts)
		buf_addf(&stamp, "/%s", *part);
	return buf_take(&stamp);
}

/* The name includes the directory's inode, as a session could rename another into its place. */
static char *known_name(const char *path, const char *name)
{
	_cleanup_free_ char *directory = xstrndup(path, strrchr(path, '/') - path + 1);
	struct stat st = { 0 };

	stat(directory, &st);
	return xasprintf("%lu %s", st.st_ino, name);
}

static void tree_spare(struct plan *plan, const struct surveyed_tree *tree,
		       const struct strv *parts, uint64_t sum, struct history *history)
{
	_cleanup_free_ char *index = path_extend(tree->git, "/index");
	_cleanup_(tracked_note_clear) struct tracked_note old = { 0 }, new = { 0 };
	json_auto_t *stored = store_read_note(plan->found.home, NOTES, tree->root, NOTE_MAX_BYTES);
	json_auto_t *after = NULL;

	new.stamp = index_stamp(index, parts);
	if (codec_decode(&tracked_note_codec, stored, &old) < 0)
		tracked_note_clear(&old);
	if (streq(old.stamp ?: "", new.stamp))
		codec_copy(&codec_texts, &old.indexed, &new.indexed);
	else if (git_list_index(tree->root, index, parts, &new.indexed) < 0)
		return;
	if (tree->repository && !new.indexed.count)
		tree->repository->index_lacks = sum;
	for (size_t i = 0; i < MIN(new.indexed.count, MAX_FILES); i++) {
		const char *name = new.indexed.at[i];
		_cleanup_free_ char *path = xasprintf("%s/%s", tree->root, name);
		_cleanup_free_ char *known = known_name(path, name);

		if (file_spare(plan, path, tree->is_new || strv_contains(&old.known, known),
			       history))
			strv_add(&new.known, known);
	}

	after = codec_encode(&tracked_note_codec, &new);
	if (history && !json_equal(stored, after))
		store_write_note(plan->found.home, NOTES, tree->root, after);
}

/* It is never 0. If two were equal, a tracked file would only stay refused. */
static uint64_t parts_sum(const struct strv *parts)
{
	uint64_t sum = 0;

	vec_foreach(part, parts)
		sum = XXH64(*part, strlen(*part), sum);
	return sum | 1;
}

void tracked_spare(struct plan *plan, const struct survey_of_tree *survey, struct history *history)
{
	_cleanup_(strv_clear) struct strv parts = { 0 };
	uint64_t sum;

	policy_list_parts(&plan->policy, &parts);
	policy_list_parts(&plan->project, &parts);
	if (!parts.count)
		return;
	sum = parts_sum(&parts);
	vec_foreach(tree, &survey->trees)
		if (!tree->repository || tree->repository->index_lacks != sum)
			tree_spare(plan, tree, &parts, sum, history);
}

void tracked_inherit(struct plan *plan, const struct policy *parent)
{
	vec_foreach(rule, &parent->rules) {
		for (size_t i = 0; i < rule->except.count && rule->when == WHEN_NOT_OWN; i++) {
			const char *pattern = rule->except.at[i];

			if (!strpbrk(pattern, "*?") && plan_covers(plan, pattern))
				plan_spare(plan, pattern);
		}
	}
}
