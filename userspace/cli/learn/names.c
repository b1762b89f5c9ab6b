/* Names that differ from run to run. This goes by shape, and errs towards the literal name. */
#include "cli/learn/learn.h"

#include "base/buf.h"
#include "base/escape.h"
#include "config/patterns/variables.h"

#define DIGITS "0123456789"
#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS

#define MIN_NUMBER_DIGITS 3
/* As many as mkstemp() chooses. */
#define MIN_RANDOM_BYTES 6
/* With fewer, a pattern would match the names of other programs. */
#define MIN_KEPT_LETTERS 2

/* Those of gcc, mktemp(1) and Python, whose random part may also look like a word. */
static const struct {
	const char *prefix;
	size_t length;
} templates[] = { { "cc", 6 }, { "tmp.", 10 }, { "tmp", 8 } };

bool learn_is_printable(const char *text)
{
	_cleanup_free_ char *safe = escape_terminal(text);

	/* YAML refuses U+FFFE and U+FFFF. */
	return streq(safe, text) && !strstr(text, "\xef\xbf\xbe") && !strstr(text, "\xef\xbf\xbf");
}

static char *template_pattern(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(templates); i++) {
		const char *random = startswith(name, templates[i].prefix);
		size_t length = templates[i].length;
		_cleanup_free_ char *rest = NULL;

		if (!random || strspn(random, ALPHANUMERIC "_") != length ||
		    (random[length] && random[length] != '.'))
			continue;
		rest = variables_escape(random + length);
		return xasprintf("%s%.*s%s", templates[i].prefix, (int)length, "??????????", rest);
	}
	return NULL;
}

static int kind_of(char byte)
{
	return isdigit((unsigned char)byte) ? 0 : islower((unsigned char)byte) ? 1 : 2;
}

/* "Makefile" and "python3" change their kind of character once. */
static bool looks_random(const char *run, size_t length)
{
	size_t changes = 0;

	for (size_t i = 1; i < length; i++)
		changes += kind_of(run[i]) != kind_of(run[i - 1]);
	return length >= MIN_RANDOM_BYTES && changes >= 2;
}

/* Adds a run of letters and digits. Returns how many of its letters stay. */
static size_t add_run(struct buf *out, const char *run, size_t length)
{
	size_t stem = length;

	if (looks_random(run, length)) {
		for (size_t i = 0; i < length; i++)
			buf_add_char(out, '?');
		return 0;
	}
	while (stem && isdigit((unsigned char)run[stem - 1]))
		stem--;
	if (length - stem < MIN_NUMBER_DIGITS) {
		buf_add(out, run, length);
		return stem;
	}
	buf_add(out, run, stem);
	buf_add_char(out, '*');
	return stem;
}

char *learn_random_name(const char *name)
{
	_cleanup_free_ char *literal = variables_escape(name), *known = template_pattern(name);
	_cleanup_(buf_clear) struct buf out = { 0 };
	size_t kept = 0;

	if (known)
		return TAKE_PTR(known);
	for (const char *at = literal; *at;) {
		size_t length = strspn(at, ALPHANUMERIC);

		if (length)
			kept += add_run(&out, at, length);
		else
			buf_add_char(&out, *at);
		at += length ?: 1;
	}
	return kept >= MIN_KEPT_LETTERS && !streq(out.at, literal) ? buf_take(&out) : NULL;
}
