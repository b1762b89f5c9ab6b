#include "config/workspace/links.h"

#include <search.h>

#include "base/path.h"
#include "rules/pattern.h"

static bool entry_is_link(DIR *directory, const struct dirent *entry)
{
	char byte;

	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_LNK;
	return readlinkat(dirfd(directory), entry->d_name, &byte, 1) >= 0;
}

int links_init(struct links *links, const struct workspace *workspace, struct diag *diag)
{
	const char *parent = streq(workspace->root, "/") ? "" : workspace->root;
	_cleanup_(closedirp) DIR *directory = opendir(workspace->root);
	int r = directory ? 0 : -errno;

	*links = (struct links){ .workspace = workspace };
	while (directory) {
		const struct dirent *entry;

		errno = 0;
		entry = readdir(directory);
		if (!entry) {
			r = -errno;
			break;
		}
		if (entry_is_link(directory, entry))
			vec_push(&links->at_root, xasprintf("%s/%s", parent, entry->d_name));
	}
	if (r < 0)
		return diag_fix(diag, diag_set_errno(diag, r, "cannot list %s", workspace->root),
				"name a workspace that you can read with -w");
	return 0;
}

void links_clear(struct links *links)
{
	strv_clear(&links->at_root);
	policy_clear(&links->writable);
	tdestroy(TAKE_PTR(links->plantable), free);
	tdestroy(TAKE_PTR(links->safe), free);
	trail_memo_clear(&links->memo);
}

/* Whether what a link leads to was meant to be left out, as a virtualenv named .env is. */
static bool is_in_hole(const char *link, const struct strv *holes)
{
	_cleanup_free_ char *quoted = pattern_quote(link);
	struct stat st;

	return patterns_cover(holes, quoted) &&
	       (glob_covers_file(holes, quoted) || (stat(link, &st) == 0 && S_ISDIR(st.st_mode)));
}

static void add_trail(const struct trail *trail, const struct glob *glob, const struct strv *holes,
		      struct strv *patterns)
{
	vec_foreach(hop, &trail->hops) {
		strv_take_unique(patterns, glob_pattern(hop->path, glob->tail));
		if (streq(hop->link, glob->prefix) && is_in_hole(hop->link, holes))
			return;
	}
	strv_take_unique(patterns, glob_pattern(trail->end, glob->tail));
}

/* Follows the links at the workspace's root that the glob's wildcards match. */
static int add_matching_links(struct links *links, const struct glob *glob,
			      const struct strv *holes, struct strv *patterns, struct diag *diag)
{
	vec_foreach(link, &links->at_root) {
		_cleanup_(strv_clear) struct strv tails = { 0 };

		glob_tails_after(glob, *link, &tails);
		vec_foreach(tail, &tails) {
			_cleanup_free_ char *pattern = glob_pattern(*link, *tail);
			_cleanup_(glob_clear) struct glob matched = { 0 };
			_cleanup_(strv_clear) struct strv found = { 0 };
			_cleanup_(trail_clear) struct trail trail = { 0 };
			int r = glob_parse(pattern, "/", &matched, diag);

			r = r ?: trail_follow_from(&links->memo, matched.prefix, &trail, diag);
			if (r < 0)
				return r;
			add_trail(&trail, &matched, holes, &found);
			/* The first is the link itself, which the glob covers already. */
			for (size_t i = 1; i < found.count; i++)
				strv_add(patterns, found.at[i]);
		}
	}
	return 0;
}

bool links_cannot_affect(struct links *links, const char *text, size_t prefix_length)
{
	enum trail_kind kind = trail_classify(&links->memo, text, prefix_length);

	/* A wildcard may match one of the links at the workspace's root. */
	return kind == TRAIL_MISSING ||
	       (kind == TRAIL_DIRECT && (!text[prefix_length] || !links->at_root.count));
}

int links_add_closing(struct links *links, const struct glob *glob, const struct strv *holes,
		      struct strv *patterns, struct diag *diag)
{
	_cleanup_(strv_clear) struct strv found = { 0 };
	_cleanup_(trail_clear) struct trail trail = { 0 };
	int r = trail_follow_from(&links->memo, glob->prefix, &trail, diag);

	if (r < 0)
		return r;
	if (links->refuse_hidden && trail.hidden) {
		diag_set(diag, -EACCES, "a directory of yours hides %s", trail.end);
		return diag_fix(diag, -EACCES,
				"give the directories above it their 'x' permission back");
	}
	if (!trail.hops.count && (!*glob->tail || !links->at_root.count)) {
		vec_push(patterns, glob_pattern(trail.end, glob->tail));
		return 0;
	}
	add_trail(&trail, glob, holes, &found);
	if (strpbrk(glob->tail, "*?"))
		r = add_matching_links(links, &(struct glob){ trail.end, glob->tail }, holes,
				       &found, diag);
	strv_add_all(patterns, &found);
	return r;
}

/* Whether only root can have made the link, or moved it or a directory above it into place. */
static bool only_root_controls(const char *link)
{
	_cleanup_free_ char *path = xstrdup(link);
	struct stat st;

	for (; *path; *strrchr(path, '/') = '\0') {
		if (lstat(path, &st) < 0 || st.st_uid != 0)
			return false;
		if (S_ISDIR(st.st_mode) && (st.st_mode & (S_IWGRP | S_IWOTH)) &&
		    !(st.st_mode & S_ISVTX))
			return false;
	}
	return true;
}

bool links_place_is_shared(const struct workspace *workspace, const char *link)
{
	static const char *const temporary[] = { "/tmp", "/var/tmp", "/dev/shm" };

	if (path_below(link, workspace->root))
		return true;
	vec_foreach(git, &workspace->git)
		if (path_below(link, *git))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(temporary); i++)
		if (path_below(link, temporary[i]) && !(path_below(workspace->home, temporary[i]) &&
							path_below(link, workspace->home)))
			return true;
	return false;
}

/*
 * Denies are disregarded, as a grant may have lifted one. A write allow covers the very name that
 * it gives, so a link there counts as planted: a session could swap the directory for it.
 */
bool links_could_be_planted(const struct links *links, const char *link)
{
	_cleanup_free_ char *quoted = pattern_quote(link);

	if (getuid() != 0 && only_root_controls(link))
		return false;
	if (links->suspect_all || links_place_is_shared(links->workspace, link) ||
	    links->writable.defaults[CLASS_WRITE] == VERDICT_ALLOW)
		return true;
	vec_foreach(rule, &links->writable.rules) {
		/* A profile lets a session make ~/.cache as a directory, and so not as a link. */
		bool covered = rule->origin == ORIGIN_SHIPPED ?
				       glob_covers_file(&rule->match, quoted) :
				       patterns_cover(&rule->match, quoted);

		if (covered && !is_in_hole(link, &rule->except))
			return true;
	}
	return false;
}

static int compare_links(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Thousands of rules may pass through one link, such as /bin, so each link is judged once. */
static bool is_plantable_cached(struct links *links, const char *link)
{
	bool plantable = tfind(link, &links->plantable, compare_links);

	if (plantable || tfind(link, &links->safe, compare_links))
		return plantable;
	plantable = links_could_be_planted(links, link);
	if (!tsearch(xstrdup(link), plantable ? &links->plantable : &links->safe, compare_links))
		abort();
	return plantable;
}

int links_add_opening(struct links *links, const struct glob *glob, struct strv *patterns,
		      struct diag *note, struct diag *diag)
{
	_cleanup_(trail_clear) struct trail trail = { 0 };
	int r = trail_follow_from(&links->memo, glob->prefix, &trail, diag);

	if (r < 0)
		return r;
	vec_foreach(hop, &trail.hops) {
		bool plantable = links->suspect_all ? links_could_be_planted(links, hop->link) :
						      is_plantable_cached(links, hop->link);

		if (plantable || (streq(hop->link, hop->path) && !*glob->tail))
			vec_push(patterns, glob_pattern(hop->path, glob->tail));
		if (!plantable)
			continue;
		diag_set(note, 0,
			 "the symbolic link %s is not followed, because a session could have "
			 "made it",
			 hop->link);
		return diag_fix(note, 0, "if you mean its target, name that: %s", trail.end);
	}
	vec_push(patterns, glob_pattern(trail.end, glob->tail));
	return 0;
}
