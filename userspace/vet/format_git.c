/* Git's configuration, and the files that say where a repository is. */
#include "vet/format.h"

#include <fnmatch.h>

#include "base/path.h"
#include "config/workspace/git_settings.h"
#include "config/workspace/links.h"
#include "config/workspace/trail.h"

#define HEX_DIGITS "0123456789abcdef"
#define SHORTEST_ID 40
#define NEEDS_ESCAPE "\"\\\n"

char *format_git_directory_of(const struct workspace *workspace, const char *path)
{
	const char *name = strstr(path_below(path, workspace->root) ?: path, ".git/");

	return name ? xstrndup(path, name - path + strlen(".git")) : NULL;
}

/* No part of a ref's name starts with a dot, so what follows a later ".git" is none. */
static bool path_may_be_ref(const struct revision *revision)
{
	_cleanup_free_ char *git = format_git_directory_of(revision->workspace, revision->path);
	const char *refs = git ? strstr(revision->path + strlen(git), "/refs/") : NULL;

	return refs && !strstr(refs, "/.") && !strstr(refs, ".git/");
}

/* No line of this form can start a section of git's configuration. */
static bool line_starts_as_ref(const char *line)
{
	size_t digits = strspn(line, HEX_DIGITS);

	return (digits >= SHORTEST_ID && strchr(" ", line[digits])) ||
	       startswith(line, "ref: refs/");
}

/* If git ran a log as a hook, a shell would look for a program with the name of each first id. */
static bool line_runs_nothing(char *line)
{
	char *mail = strchr(line, '<'), *end = mail ? strchr(mail, '>') : NULL;

	if (end && end[1] == ' ' && isdigit((unsigned char)end[2]) &&
	    end[2 + strspn(end + 2, "0123456789")] == ' ')
		*mail = *end = ' ';
	return !strpbrk(line, ";&|$`<>");
}

bool format_is_ref(const struct revision *revision)
{
	const struct buf *bytes = &revision->new->bytes;
	const char *name = basename(revision->path);
	/* The log of a branch below "hooks" may say anything, unless it is named like a hook. */
	bool may_run = !strstr(revision->path, "/hooks/") || git_settings_is_hook(name);
	_cleanup_free_ char *copy = NULL;
	char *state;

	if (!path_may_be_ref(revision) || !S_ISREG(revision->new->mode) || revision->new->is_cut ||
	    strlen(bytes->at) != bytes->count)
		return false;
	/* Git reads a "commondir" as a path, which must not lead out of the git directory. */
	if (strcasecmp(name, "commondir") == 0 && (*bytes->at == '\n' || strstr(bytes->at, "..")))
		return false;
	copy = xstrdup(bytes->at);
	for (char *line = strtok_r(copy, "\n", &state); line; line = strtok_r(NULL, "\n", &state))
		if (!line_starts_as_ref(line) || (may_run && !line_runs_nothing(line)))
			return false;
	return true;
}

static bool glob_matches_setting(const char *glob, const char *key, const char *value)
{
	_cleanup_free_ char *key_glob = NULL;
	const char *equals;

	/* Most globs are for another section, which their plain start shows. */
	for (size_t i = 0; isalpha((unsigned char)glob[i]) || glob[i] == '.'; i++)
		if (tolower((unsigned char)glob[i]) != tolower((unsigned char)key[i]))
			return false;
	equals = strchrnul(glob, '=');
	key_glob = xstrndup(glob, equals - glob);
	if (fnmatch(key_glob, key, FNM_CASEFOLD | FNM_EXTMATCH) != 0)
		return false;
	return !*equals || (strlen(value) < FORMAT_GLOB_MAX_BYTES &&
			    fnmatch(equals + 1, value, FNM_EXTMATCH) == 0);
}

/* The lists of all rules add up, so that one line of a user's policy makes a key harmless. */
static bool watchlist_lists(const struct watchlist *watchlist, bool as_harmless, const char *key,
			    const char *value)
{
	vec_foreach(entry, &watchlist->all_entries) {
		const struct texts *globs = as_harmless ? &(*entry)->harmless : &(*entry)->watched;

		for (size_t i = 0; (*entry)->format == VET_FORMAT_GIT_CONFIG && i < globs->count;
		     i++)
			if (glob_matches_setting(globs->at[i].text, key, value ?: "true"))
				return true;
	}
	return false;
}

bool format_setting_is_harmless(const struct watchlist *watchlist, const char *key,
				const char *value)
{
	return strlen(key) < FORMAT_GLOB_MAX_BYTES && watchlist_lists(watchlist, true, key, value);
}

/* Returns the real path, or NULL if a link is on the way or could later redirect a "..". */
static char *resolve_plain(const char *file, const char *text)
{
	_cleanup_free_ char *whole = xasprintf(
		"%.*s/%s", *text == '/' ? 0 : (int)(strrchr(file, '/') - file), file, text);
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(trail_clear) struct trail trail = { 0 };

	while (startswith(text, "../"))
		text += strlen("../");
	if ((!streq(text, "..") && strstr(text, "..")) ||
	    trail_follow(whole, &trail, &ignored) < 0 || trail.hops.count ||
	    watchlist_is_temporary(trail.end) || startswith(trail.end, "/proc/"))
		return NULL;
	return TAKE_PTR(trail.end);
}

static bool lies_beside(const char *path, const char *git)
{
	_cleanup_free_ char *tree = xstrndup(git, strrchr(git, '/') - git ?: 1);

	return path_below(path, tree);
}

/* A submodule's configuration names its work tree. A checkout there writes nothing new. */
static bool setting_names_submodule(const struct revision *revision,
				    const struct git_setting *setting)
{
	_cleanup_free_ char *git = format_git_directory_of(revision->workspace, revision->path);
	_cleanup_free_ char *tree = NULL, *inside = NULL;

	if (!streq(setting->key, "core.worktree") || !setting->value ||
	    !strstr(revision->path, "/modules/"))
		return false;
	tree = resolve_plain(revision->path, setting->value);
	inside = xasprintf("%s/", tree ?: "");
	return tree && !strstr(inside, "/.git/") &&
	       (links_place_is_shared(revision->workspace, tree) ||
		(git && lies_beside(tree, git)));
}

/* Other programs also have files named "config", whose sections git would ignore. */
static bool is_read_by_git(const struct revision *revision, const struct vet_entry *entry)
{
	_cleanup_free_ char *git = format_git_directory_of(revision->workspace, revision->path);
	_cleanup_free_ char *head = xasprintf(
		"%.*s/HEAD", (int)(strrchr(revision->path, '/') - revision->path), revision->path);
	struct stat st;

	if (git)
		return !path_may_be_ref(revision);
	return entry == &watchlist_include_entry || lstat(head, &st) == 0;
}

static int setting_compare(const void *left, const void *right)
{
	const struct git_setting *a = left, *b = right;
	int order = strcmp(a->key, b->key) ?: !a->value - !b->value;

	return order ?: strcmp(a->value ?: "", b->value ?: "");
}

void format_compare_git_config(const struct revision *revision, const struct vet_entry *entry,
			       struct strv *out, struct git_config *settings)
{
	_cleanup_(git_config_clear) struct git_config old = { 0 }, new = { 0 };
	int r = git_config_parse(revision->new->bytes.at, revision->new->bytes.count, &new);
	bool is_git = is_read_by_git(revision, entry);

	/* Git stops at a syntax error, which would make the user's repository unusable. */
	if (r < 0 ? is_git : revision->new->is_cut)
		strv_add(out, "make it a file that git cannot read");
	if (S_ISREG(revision->old->mode))
		git_config_parse(revision->old->bytes.at, revision->old->bytes.count, &old);
	vec_reserve(&old, 1);
	qsort(old.at, old.count, sizeof(*old.at), setting_compare);
	vec_foreach(setting, &new) {
		if (bsearch(setting, old.at, old.count, sizeof(*old.at), setting_compare) ||
		    format_setting_is_harmless(revision->watchlist, setting->key, setting->value) ||
		    setting_names_submodule(revision, setting) ||
		    (!is_git && !watchlist_lists(revision->watchlist, false, setting->key, NULL)))
			continue;
		vec_push(out, xasprintf("set %s = %s", setting->key, setting->value ?: "true"));
		vec_push(settings, *setting);
		*setting = (struct git_setting){ 0 };
	}
}

static void setting_write(const struct git_setting *setting, struct buf *out)
{
	const char *first = strchr(setting->key, '.'), *last = strrchr(setting->key, '.');

	buf_addf(out, "[%.*s", (int)(first - setting->key), setting->key);
	if (first != last)
		buf_addf(out, " \"%.*s\"", (int)(last - first - 1), first + 1);
	buf_addf(out, "]\n\t%s = \"%s\"\n", last + 1, setting->value ?: "true");
}

void format_keep_harmless_settings(const struct revision *revision, struct contents *ret)
{
	_cleanup_(git_config_clear) struct git_config new = { 0 };

	*ret = (struct contents){ 0 };
	if (!S_ISREG(revision->new->mode) || !is_read_by_git(revision, NULL))
		return;
	git_config_parse(revision->new->bytes.at, revision->new->bytes.count, &new);
	vec_foreach(setting, &new)
		if (strchr(setting->key, '.') && !strpbrk(setting->key, NEEDS_ESCAPE) &&
		    !strpbrk(setting->value ?: "", NEEDS_ESCAPE) &&
		    (format_setting_is_harmless(revision->watchlist, setting->key,
						setting->value) ||
		     setting_names_submodule(revision, setting)))
			setting_write(setting, &ret->bytes);
	ret->mode = ret->bytes.count ? revision->new->mode : 0;
}

/*
 * Whatever a session later does to the directories on the way, the target must stay in one whose
 * name ends in ".git", where hooks and configuration are watched at any depth. It must also be
 * this tree's repository, since another's hooks could run a script of this tree.
 */
static bool pointer_is_harmless(const struct revision *revision, const char *target)
{
	_cleanup_free_ char *inside = xasprintf("%s/", target);
	_cleanup_free_ char *git = format_git_directory_of(revision->workspace, inside);
	_cleanup_free_ char *back = git_settings_follow(target, "/gitdir", "");

	vec_foreach(own, &revision->workspace->git)
		if (path_below(target, *own))
			return true;
	return git && (path_below(target, revision->workspace->root) ||
		       lies_beside(revision->path, git) || streq(back ?: "", revision->path));
}

void format_compare_git_pointer(const struct revision *revision, struct strv *out)
{
	const struct buf *bytes = &revision->new->bytes;
	const char *prefix = streq(basename(revision->path), "commondir") ? "" : "gitdir: ";
	const char *line = startswith(bytes->at, prefix);
	_cleanup_free_ char *text = line ? xstrndup(line, strcspn(line, "\r\n")) : NULL;
	_cleanup_free_ char *target = text ? resolve_plain(revision->path, text) : NULL;
	const char *rest = text ? line + strlen(text) : NULL;

	if (!target || rest + strspn(rest, "\r\n") != bytes->at + bytes->count ||
	    !pointer_is_harmless(revision, target))
		format_compare_text(revision, out);
}
