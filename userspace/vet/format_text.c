/* Files that are compared line by line. */
#include "vet/format.h"

#include <fnmatch.h>
#include <regex.h>

/* A glob with nested repeats takes time that grows with the cube of the length. */
#define LINE_GLOB_MAX_BYTES 256

#define NAME "[A-Za-z_][A-Za-z0-9_.]*"
/* Nothing in these ends a word or starts a command. In a URL, &NAME= is one more assignment. */
#define BARE "[^[:space:]\"'`$\\;|&<>()]"
#define QUOTED "'[^']*'|\"([^\"`$\\]|\\\\.|" VARIABLE ")*\""
#define VARIABLE "\\$[A-Za-z0-9_]|\\$\\{" NAME "(:?-[A-Za-z0-9_./:-]*)?\\}"
#define VALUE "(" BARE "|" QUOTED "|" VARIABLE "|&[A-Za-z_][A-Za-z0-9_]*=)*"
/* With blanks around the sign, a shell looks for a program of that name. None is in capitals. */
#define ASSIGNMENT "(export +)?[A-Za-z_][A-Za-z0-9_]*=" VALUE "|[A-Z_][A-Z0-9_]* += *" VALUE
#define COMMENT "#[^\r]*"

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
	vec_reserve(&known, 1);
	qsort(known.at, known.count, sizeof(*known.at), line_compare);
	vec_foreach(line, &lines)
		if (**line &&
		    !bsearch(line, known.at, known.count, sizeof(*known.at), line_compare))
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

/* True if a shell that ran a .env file would start nothing for this line. */
static bool dotenv_line_is_plain(const char *line)
{
	static regex_t plain;

	if (!plain.re_nsub &&
	    regcomp(&plain, "^(" COMMENT "|(" ASSIGNMENT ")([ \t]+(" COMMENT ")?)?)?\r?$",
		    REG_EXTENDED))
		abort();
	return regexec(&plain, line, 0, NULL, 0) == 0;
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
		return dotenv_line_is_plain(text) && !format_globs_match(&entry->watched, text);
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
