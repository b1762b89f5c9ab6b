#include "config/parse/text.h"

#include <stdbool.h>
#include <string.h>

static bool is_continuation(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static void add_utf8(struct buf *out, unsigned int code)
{
	static const unsigned char leads[] = { 0x00, 0xc0, 0xe0, 0xf0 };
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	buf_add_char(out, (char)(leads[more] | code >> 6 * more));
	while (more--)
		buf_add_char(out, (char)(0x80 | (code >> 6 * more & 0x3f)));
}

/* A stray surrogate or an odd last byte becomes invalid UTF-8, which the parser reports. */
static void add_utf16(struct buf *out, const unsigned char *bytes, size_t length, bool big_endian)
{
	for (size_t i = 0; i + 1 < length; i += 2) {
		unsigned int code = bytes[i + !big_endian] << 8 | bytes[i + big_endian];

		if (code >> 10 == 0x36 && i + 3 < length &&
		    bytes[i + 2 + !big_endian] >> 2 == 0x37) {
			i += 2;
			code = 0x10000 + ((code & 0x3ff) << 10 | (bytes[i + !big_endian] & 3) << 8 |
					  bytes[i + big_endian]);
		}
		add_utf8(out, code);
	}
	if (length % 2)
		buf_add_char(out, (char)0xff);
}

static void unify_line_ends(struct buf *text)
{
	size_t kept = 0;

	for (size_t i = 0; i < text->count; i++) {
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
	buf_add_str(out, "");
	if (length >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2)))
		add_utf16(out, (const unsigned char *)bytes + 2, length - 2, *bytes == '\xfe');
	else if (length >= 3 && !memcmp(bytes, "\xef\xbb\xbf", 3))
		buf_add(out, bytes + 3, length - 3);
	else
		buf_add(out, bytes, length);
	unify_line_ends(out);
	blank_idle_tabs(out->at);

	if (strlen(out->at) == out->count)
		return 0;
	diag_set_at(diag, text_position(file, out->at, strlen(out->at)), "a NUL byte");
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
