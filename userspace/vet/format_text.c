/* Files that are compared line by line. */
#include "vet/format.h"

#include <fnmatch.h>

/* A glob with nested repeats takes time that grows with the cube of the length. */
#define LINE_GLOB_MAX_BYTES 256

bool format_globs_match(const struct texts *globs, const char *text)
{
	for (size_t i = 0;
	     i < globs->count && strnlen(text, FORMAT_GLOB_MAX_BYTES) < FORMAT_GLOB_MAX_BYTES; i++)
		if (fnmatch(globs->at[i].text, text, FNM_EXTMATCH) == 0)
			return true;
	return false;
}

/* A shell skips a NUL and runs what follows it, so that must show. */
static void lines_split(const struct contents *contents, struct strv *out)
{
	const char *at = contents->bytes.at, *end = at + contents->bytes.count;

	while (at < end) {
		struct buf line = { 0 };

		for (; at < end && *at != '\n'; at++)
			if (*at)
				buf_add_char(&line, *at);
			else
				buf_add_str(&line, "\\0");
		vec_push(out, buf_take(&line));
		at++;
	}
}

static int line_compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void lines_add_missing(const struct contents *from, const struct contents *in, char sign,
			      struct strv *out)
{
	_cleanup_(strv_clear) struct strv lines = { 0 }, known = { 0 };

	lines_split(from, &lines);
	lines_split(in, &known);
	if (known.count)
		qsort(known.at, known.count, sizeof(*known.at), line_compare);
	vec_foreach(line, &lines)
		if (**line && !(known.count && bsearch(line, known.at, known.count,
						       sizeof(*known.at), line_compare)))
			vec_push(out, xasprintf("%c %s", sign, *line));
}

void format_compare_text(const struct revision *revision, struct strv *out)
{
	const struct contents none = { .bytes.at = "" };
	const struct contents *old = S_ISREG(revision->old->mode) ? revision->old : &none;
	size_t before = out->count;

	if (!revision->new->bytes.count)
		return;
	lines_add_missing(revision->new, old, '+', out);
	lines_add_missing(old, revision->new, '-', out);
	/* The order of the lines has changed, so all of them are shown. */
	if (out->count == before)
		lines_add_missing(revision->new, &none, '=', out);
}

/* A long line can only match a glob that takes any end. */
static bool line_is_harmless(const struct vet_entry *entry, const char *line)
{
	const char *text = line + strspn(line, " \t");
	_cleanup_free_ char *start = xstrndup(text, LINE_GLOB_MAX_BYTES);

	for (size_t i = 0; i < entry->harmless.count; i++) {
		const char *glob = entry->harmless.at[i].text;

		if ((streq(start, text) || streq(strrchr(glob, '*') ?: "", "*")) &&
		    fnmatch(glob, start, FNM_EXTMATCH) == 0)
			return true;
	}
	if (entry->format == VET_FORMAT_DOTENV && strlen(text) < FORMAT_GLOB_MAX_BYTES)
		return format_is_dotenv_line(text) && !format_globs_match(&entry->watched, text);
	return !*text;
}

void format_compare_lines(const struct revision *revision, const struct vet_entry *entry,
			  struct strv *out)
{
	_cleanup_(strv_clear) struct strv added = { 0 };

	lines_add_missing(revision->new, revision->old, '+', &added);
	vec_foreach(line, &added)
		if (!line_is_harmless(entry, *line + strlen("+ ")))
			strv_add(out, *line);
}

void format_keep_harmless_lines(const struct revision *revision, const struct vet_entry *entry,
				struct contents *ret)
{
	_cleanup_(strv_clear) struct strv lines = { 0 }, old = { 0 };

	if (!S_ISREG(revision->new->mode) || revision->new->is_cut) {
		*ret = contents_copy(revision->old);
		return;
	}
	*ret = (struct contents){ 0 };
	lines_split(revision->new, &lines);
	if (S_ISREG(revision->old->mode))
		lines_split(revision->old, &old);
	vec_foreach(line, &lines)
		if (line_is_harmless(entry, *line) || strv_contains(&old, *line))
			buf_addf(&ret->bytes, "%s\n", *line);
	ret->mode = ret->bytes.count ? revision->new->mode : 0;
}
