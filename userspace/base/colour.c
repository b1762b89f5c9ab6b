#include "base/colour.h"

#include "base/strv.h"

/* The terminal's theme picks these shades, so they suit light and dark backgrounds. */
#define RED "\033[1;31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"
#define RESET "\033[0m"

static const struct {
	const char *word;
	const char *on;
} colours[] = {
	{ "error", RED },  { "failed", RED },  { "deny", RED }, { "warning", YELLOW },
	{ "ask", YELLOW }, { "allow", GREEN }, { "ok", GREEN },
};

static bool is_wanted(FILE *stream)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return !(refusal && *refusal) && terminal && *terminal && !streq(terminal, "dumb") &&
	       isatty(fileno(stream));
}

struct colour colour_of(const char *word, FILE *stream)
{
	for (size_t i = 0; i < ARRAY_SIZE(colours); i++)
		if (streq(word, colours[i].word) && is_wanted(stream))
			return (struct colour){ colours[i].on, RESET };
	return (struct colour){ "", "" };
}
