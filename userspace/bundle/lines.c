#include "bundle/lines.h"

#include "config/parse/text.h"

int lines_open(const char *file, const struct buf *bytes, struct lines *ret, struct diag *diag)
{
	int r = text_decode(file, bytes->at ?: "", bytes->count, &ret->text, diag);

	if (r < 0)
		return r;
	/* Text that was pasted from a web page has these. */
	for (char *at = ret->text.at; (at = strstr(at, NO_BREAK_SPACE));) {
		*at = ' ';
		memmove(at + 1, at + 2, strlen(at + 2) + 1);
	}
	ret->rest = ret->text.at;
	ret->at = (struct position){ .file = file };
	return 0;
}

char *lines_trim(char *text)
{
	char *end;

	text += strspn(text, " \t");
	for (end = strchr(text, '\0'); end > text && strchr(" \t", end[-1]); end--)
		end[-1] = '\0';
	return text;
}

char *lines_next(struct lines *lines)
{
	char *line;

	while ((line = strsep(&lines->rest, "\n"))) {
		lines->at.line++;
		line = lines_trim(line);
		if (*line && *line != '#')
			return line;
	}
	return NULL;
}

void lines_clear(struct lines *lines)
{
	buf_clear(&lines->text);
}
