#include "config/patterns/glob.h"

#include <fnmatch.h>

#include "base/buf.h"
#include "base/path.h"
#include "rules/pattern.h"

/* Copies one name without its backslashes, and returns its end. Gives up at a wildcard. */
static const char *put_unquoted(char **out, const char *name)
{
	char *to = *out;

	*to++ = '/';
	for (; *name && *name != '/'; name++) {
		if (*name == '*' || *name == '?')
			return NULL;
		if (*name == '\\' && name[1] && name[1] != '/')
			name++;
		*to++ = *name;
	}
	*out = to;
	return name;
}

/* Ends the prefix that was written up to here, and returns where the tail begins. */
static char *prefix_end(const char *prefix, char *to)
{
	if (to == prefix)
		*to++ = '/';
	*to = '\0';
	return to + 1;
}

int glob_parse(const char *text, const char *workspace, struct glob *ret, struct diag *diag)
{
	bool is_relative = *text != '/' && !startswith(text, "**/") && !streq(workspace, "/");
	size_t length = strlen(text), anchor = is_relative ? strlen(workspace) : 0;
	/* Beyond those, a '/' may come before each of the two parts, and a NUL comes after it. */
	_cleanup_free_ char *prefix = xreallocarray(NULL, anchor + length + 4, 1);
	char *to = mempcpy(prefix, workspace, anchor), *tail = NULL;

	for (const char *name = text, *end; *name; name = end) {
		end = name + 1;
		if (*name == '/' || (*name == '.' && pattern_ends_name(name[1])))
			continue;
		/* With symbolic links, "a/../b" need not be "b", so it cannot be folded. */
		if (*name == '.' && name[1] == '.' && pattern_ends_name(name[2]))
			return diag_refuse(diag, "'..' is not allowed in a path",
					   "write the path from '/', '~/' or '${workspace}'");
		if (!tail && (end = put_unquoted(&to, name)))
			continue;
		if (!tail)
			tail = to = prefix_end(prefix, to);
		end = strchrnul(name, '/');
		*to++ = '/';
		to = mempcpy(to, name, end - name);
	}
	if (!tail)
		tail = to = prefix_end(prefix, to);
	if (length && text[length - 1] == '/')
		*to++ = '/';
	*to = '\0';
	*ret = (struct glob){ TAKE_PTR(prefix), tail };
	return 0;
}

bool glob_is_normal(const char *text, size_t *prefix_length)
{
	const char *slash = text, *tail = NULL, *at = text;

	if (*text != '/' || !text[1])
		return false;
	for (; *at; at = pattern_skip_plain_name(at + 1)) {
		if (*at == '\\' || *at == '[')
			return false;
		if (*at != '/') {
			tail = tail ?: slash;
			continue;
		}
		if (at[1] == '/' || (at[1] == '.' && (at[2] == '.' || pattern_ends_name(at[2]))))
			return false;
		slash = at;
	}
	*prefix_length = (tail ?: slash[1] ? at : slash) - text;
	return true;
}

char *glob_pattern(const char *path, const char *tail)
{
	_cleanup_free_ char *quoted = path[pattern_plain_length(path)] ? pattern_quote(path) : NULL;

	return path_extend(quoted ?: path, tail);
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
	*glob = (struct glob){ 0 };
}
