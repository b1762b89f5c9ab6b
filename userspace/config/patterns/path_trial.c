#include "config/patterns/path_trial.h"

#include <fnmatch.h>

#include "base/path.h"
#include "config/patterns/glob.h"
#include "rules/pattern.h"

static const char *after_name(const char *text)
{
	return strchrnul(text + 1, '/');
}

/* Most names differ from most patterns in their first byte, whatever its case. */
static bool first_bytes_differ(const char *pattern, const char *path)
{
	return (pattern[1] | 0x20) != (path[1] | 0x20) && pattern[1] != '*' && pattern[1] != '?' &&
	       pattern[1] != '\\';
}

static bool name_matches(const char *pattern, const char *path, int flags)
{
	size_t pattern_length, length, same = 1;
	char glob[PATH_MAX], name[NAME_MAX + 1];

	if (first_bytes_differ(pattern, path))
		return false;
	while (pattern[same] == path[same] && !pattern_ends_name(path[same]) &&
	       !pattern_ends_literal(path[same]))
		same++;
	if (!flags && pattern_ends_name(pattern[same]))
		return pattern_ends_name(path[same]);
	if (!flags && !pattern_ends_literal(pattern[same]))
		return false;
	pattern_length = after_name(pattern) - pattern;
	length = after_name(path) - path;
	if (pattern_length > sizeof(glob) || length > sizeof(name))
		return false;
	*(char *)mempcpy(glob, pattern + 1, pattern_length - 1) = '\0';
	*(char *)mempcpy(name, path + 1, length - 1) = '\0';
	return fnmatch(glob, name, flags) == 0;
}

void path_trial_run(struct path_trial *trial, const char *pattern, const char *path)
{
	if (!*path && *pattern && trial->tails)
		strv_take_unique(trial->tails, xstrdup(pattern));
	if (!*pattern || (*path ? streq(pattern, "/") : streq(pattern, PATTERN_EXACT))) {
		trial->covers = true;
	} else if (!*path) {
		trial->guards = true;
	} else if (startswith(pattern, ANY_LEVELS) && pattern[strlen(ANY_LEVELS)]) {
		const char *rest = after_name(pattern);

		for (; *path; path = after_name(path))
			if (!rest[1] || !first_bytes_differ(rest, path))
				path_trial_run(trial, rest, path);
	} else if (!streq(pattern, PATTERN_EXACT) && name_matches(pattern, path, trial->flags)) {
		path_trial_run(trial, after_name(pattern), after_name(path));
	}
}

struct path_trial patterns_try(const struct strv *patterns, const char *path, int flags)
{
	struct path_trial trial = { .flags = flags };

	vec_foreach(pattern, patterns)
		path_trial_run(&trial, *pattern, path);
	return trial;
}

void patterns_end_with(struct strv *patterns, const char *end)
{
	size_t size = strlen(end) + 1;

	vec_foreach(pattern, patterns) {
		size_t length = strlen(*pattern);

		if ((*pattern)[length - 1] == '/')
			continue;
		*pattern = xreallocarray(*pattern, length + size, 1);
		memcpy(*pattern + length, end, size);
	}
}

void pattern_add_anchored(const char *workspace, const char *pattern, struct strv *out)
{
	_cleanup_free_ char *inside = path_extend(workspace, "/any name");

	if (!patterns_try(&(struct strv){ (char **)&pattern, 1, 1 }, inside, 0).covers)
		strv_add(out, pattern);
	else if (startswith(pattern, ANY_LEVELS))
		vec_push(out, glob_pattern(workspace, pattern));
}
