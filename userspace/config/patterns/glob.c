#include "config/patterns/glob.h"

#include <fnmatch.h>

#include "base/buf.h"
#include "base/path.h"
#include "rules/pattern.h"

static bool has_wildcard(const char *name)
{
	for (; *name; name += *name == '\\' ? 2 : 1)
		if (*name == '*' || *name == '?')
			return true;
	return false;
}

static void add_unquoted(struct buf *out, const char *name)
{
	if (!strchr(name, '\\'))
		return buf_add_str(out, name);
	for (; *name; name++)
		buf_add_char(out, *name == '\\' ? *++name : *name);
}

int glob_parse(const char *text, const char *workspace, struct glob *ret, struct diag *diag)
{
	_cleanup_(buf_clear) struct buf prefix = { 0 }, tail = { 0 };
	_cleanup_free_ char *copy = xstrdup(text);
	char *state;

	if (*text != '/' && !startswith(text, "**/") && !streq(workspace, "/"))
		buf_add_str(&prefix, workspace);

	for (char *name = strtok_r(copy, "/", &state); name; name = strtok_r(NULL, "/", &state)) {
		/* With symbolic links, "a/../b" need not be "b", so it cannot be folded. */
		if (streq(name, ".."))
			return diag_refuse(diag, "'..' is not allowed in a path",
					   "write the path from '/', '~/' or '${workspace}'");
		if (streq(name, "."))
			continue;
		if (tail.count || has_wildcard(name)) {
			buf_add_char(&tail, '/');
			buf_add_str(&tail, name);
		} else {
			buf_add_char(&prefix, '/');
			add_unquoted(&prefix, name);
		}
	}
	if (*text && text[strlen(text) - 1] == '/')
		buf_add_char(&tail, '/');

	ret->prefix = prefix.count ? buf_take(&prefix) : xstrdup("/");
	ret->tail = buf_take(&tail);
	return 0;
}

char *glob_pattern(const char *path, const char *tail)
{
	_cleanup_free_ char *quoted = pattern_quote(path);

	return path_extend(quoted, tail);
}

/* The first name of a tail, which starts with a '/'. */
static char *first_name(const char *tail)
{
	return xstrndup(tail + 1, strcspn(tail + 1, "/"));
}

static bool is_used_up(const char *tail)
{
	return !*tail || streq(tail, "/");
}

/* Adds the tails that remain after one more name. */
static void advance(const char *tail, const char *name, bool last, struct strv *next)
{
	while (!is_used_up(tail)) {
		_cleanup_free_ char *pattern = first_name(tail);
		const char *rest = tail + 1 + strlen(pattern);

		if (!streq(pattern, "**") || is_used_up(rest)) {
			if (fnmatch(pattern, name, 0) == 0)
				strv_take_unique(next, xstrdup(rest));
			return;
		}
		if (!last)
			strv_take_unique(next, xstrdup(tail));
		tail = rest;
	}
}

void glob_tails_after(const struct glob *glob, const char *path, struct strv *tails)
{
	_cleanup_(strv_clear) struct strv live = { 0 };
	const char *rest = path_below(path, glob->prefix);

	if (!rest || !*rest)
		return;
	strv_add(&live, glob->tail);
	while (*rest && live.count) {
		_cleanup_free_ char *name = first_name(rest);
		struct strv next = { 0 };

		rest += 1 + strlen(name);
		vec_foreach(tail, &live)
			advance(*tail, name, !*rest, *rest ? &next : tails);
		strv_clear(&live);
		live = next;
	}
}

bool glob_covers_file(const struct strv *patterns, const char *target)
{
	const char *slash = strrchr(target, '/');
	_cleanup_free_ char *parent = xstrndup(target, slash ? slash + 1 - target : 0);

	vec_foreach(pattern, patterns) {
		bool for_directories = (*pattern)[strlen(*pattern) - 1] == '/';

		if (patterns_cover(&(struct strv){ pattern, 1, 1 },
				   for_directories ? parent : target))
			return true;
	}
	return false;
}

void glob_clear(struct glob *glob)
{
	free(glob->prefix);
	free(glob->tail);
	*glob = (struct glob){ 0 };
}
