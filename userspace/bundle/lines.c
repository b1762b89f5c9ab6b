#include "bundle/lines.h"

#include "config/parse/text.h"

char *lines_trim(char *text)
{
	char *end;

	text += strspn(text, " \t");
	for (end = strchr(text, '\0'); end > text && strchr(" \t", end[-1]); end--)
		end[-1] = '\0';
	return text;
}

int lines_each(const char *file, const struct buf *bytes, line_fn *take, void *context,
	       struct diag *diag)
{
	_cleanup_(buf_clear) struct buf text = { 0 };
	int r = text_decode(file, bytes->at ?: "", bytes->count, &text, diag);
	struct position at = { .file = file };

	for (char *rest = text.at; r == 0 && rest;) {
		char *line = strsep(&rest, "\n");

		/* Text that was pasted from a web page has no-break spaces. */
		for (char *space = line; (space = strstr(space, NO_BREAK_SPACE));) {
			*space = ' ';
			memmove(space + 1, space + 2, strlen(space + 2) + 1);
		}
		at.line++;
		line = lines_trim(line);
		if (*line && *line != '#')
			r = take(line, at, context, diag);
	}
	return r;
}
