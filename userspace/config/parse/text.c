#include "config/parse/text.h"

#include <iconv.h>

#include "base/strv.h"

static bool is_continuation(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* Returns 0, or a negative errno after adding the part that is valid. */
static int add_utf16(struct buf *out, const char *bytes, size_t length)
{
	size_t room = 2 * length;
	_cleanup_free_ char *text = xcalloc(room + 1, 1);
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	char *end = text;
	int r = iconv(converter, (char **)&bytes, &length, &end, &room) == SIZE_MAX ? -errno : 0;

	iconv_close(converter);
	buf_add(out, text, end - text);
	return r;
}

/* Drops a byte order mark, and makes each line end in a line feed. */
static void unify(struct buf *text)
{
	size_t kept = 0;

	for (size_t i = startswith(text->at, "\ufeff") ? 3 : 0; i < text->count; i++) {
		if (text->at[i] != '\r')
			text->at[kept++] = text->at[i];
		else if (text->at[i + 1] != '\n')
			text->at[kept++] = '\n';
	}
	text->count = kept;
	text->at[kept] = '\0';
}

/* YAML refuses a tab even before a comment or on an empty line, where it cannot mislead. */
static void blank_idle_tabs(char *line)
{
	for (; *line; line = strchrnul(line, '\n'), line += !!*line) {
		size_t indent = strspn(line, " \t");

		if (strchr("#\n", line[indent]))
			memset(line, ' ', indent);
	}
}

int text_decode(const char *file, const char *bytes, size_t length, struct buf *out,
		struct diag *diag)
{
	int r = 0;

	/* No UTF-8 starts with either byte of a UTF-16 byte order mark. */
	if (length && (unsigned char)*bytes >= 0xfe)
		r = add_utf16(out, bytes, length);
	else
		buf_add(out, bytes, length);
	unify(out);
	blank_idle_tabs(out->at);

	if (r == 0 && strlen(out->at) == out->count)
		return 0;
	diag_set_at(diag, text_position(file, out->at, strlen(out->at)), "%s",
		    r ? "invalid UTF-16" :
			"a NUL byte, as in UTF-32 or in UTF-16 without a byte order mark");
	return diag_fix(diag, -EINVAL, "save the file as UTF-8 text");
}

struct position text_position(const char *file, const char *text, size_t offset)
{
	struct position at = { file, 1, 1 };

	for (size_t i = 0; i < offset && text[i]; i++) {
		if (text[i] == '\n')
			at = (struct position){ file, at.line + 1, 1 };
		else if (!is_continuation(text[i]))
			at.column++;
	}
	return at;
}

size_t text_offset(const char *text, struct position at)
{
	size_t i = 0;

	for (unsigned int line = 1; line < at.line && text[i]; i++)
		line += text[i] == '\n';
	for (unsigned int column = 1; column < at.column && text[i]; column++)
		do
			i++;
		while (is_continuation(text[i]));
	return i;
}
