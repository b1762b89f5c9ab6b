#include "base/escape.h"

#include "base/buf.h"

/* The length of the valid UTF-8 sequence at text, or 0. */
static size_t utf8_decode(const char *text, uint32_t *ret)
{
	static const uint32_t lowest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t point = bytes[0] & (0x7f >> length);

	*ret = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		point = point << 6 | (bytes[i] & 0x3f);
	}
	if (point < lowest[length] || point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff))
		return 0;
	*ret = point;
	return length;
}

static bool unsafe_on_terminal(uint32_t point)
{
	/* Controls, the line and paragraph separators, and Default_Ignorable_Code_Point. */
	static const uint32_t ranges[][2] = {
		{ 0, 0x1f },	      { 0x7f, 0x9f },	    { 0xad, 0xad },
		{ 0x34f, 0x34f },     { 0x61c, 0x61c },	    { 0x115f, 0x1160 },
		{ 0x17b4, 0x17b5 },   { 0x180b, 0x180f },   { 0x200b, 0x200f },
		{ 0x2028, 0x202e },   { 0x2060, 0x206f },   { 0x3164, 0x3164 },
		{ 0xfe00, 0xfe0f },   { 0xfeff, 0xfeff },   { 0xffa0, 0xffa0 },
		{ 0xfff0, 0xfff8 },   { 0x1bca0, 0x1bca3 }, { 0x1d173, 0x1d17a },
		{ 0xe0000, 0xe0fff },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges) && point >= ranges[i][0]; i++)
		if (point <= ranges[i][1])
			return true;
	return false;
}

/* JSON encoders escape the other control characters themselves. */
static bool unsafe_in_json(uint32_t point)
{
	return point == 0x7f;
}

/* The length of the run at the start that no form of escaping changes. */
static size_t plain_length(const char *bytes)
{
	const char *end = bytes;

	while (*end >= ' ' && *end <= '~' && *end != '\\' && *end != '\'')
		end++;
	return end - bytes;
}

static void escape(struct buf *out, const char *bytes, bool (*unsafe)(uint32_t), const char *quoted)
{
	while (*bytes) {
		uint32_t point = ' ';
		size_t length = plain_length(bytes) ?: utf8_decode(bytes, &point);

		if (!length || unsafe(point)) {
			/* The remaining bytes are invalid alone, so they are escaped in turn. */
			buf_addf(out, "\\x%02x", (unsigned char)*bytes++);
			continue;
		}
		if (strchr(quoted, *bytes))
			buf_add_char(out, '\\');
		buf_add(out, bytes, length);
		bytes += length;
	}
}

char *escape_terminal(const char *bytes)
{
	struct buf out = { 0 };

	escape(&out, bytes, unsafe_on_terminal, "");
	return buf_take(&out);
}

char *escape_utf8(const char *bytes)
{
	struct buf out = { 0 };

	escape(&out, bytes, unsafe_in_json, "\\");
	return buf_take(&out);
}

char *unescape_utf8(const char *text)
{
	_cleanup_free_ char *bytes = xstrdup(text);
	char *out = strchrnul(bytes, '\\');

	for (text += out - bytes; *text;) {
		if (*text != '\\') {
			*out++ = *text++;
		} else if (text[1] == '\\') {
			*out++ = '\\';
			text += 2;
		} else if (text[1] == 'x' && isxdigit((unsigned char)text[2]) &&
			   isxdigit((unsigned char)text[3])) {
			*out = (char)strtoul((char[]){ text[2], text[3], '\0' }, NULL, 16);
			if (!*out++)
				return NULL;
			text += 4;
		} else {
			return NULL;
		}
	}
	*out = '\0';
	return TAKE_PTR(bytes);
}

char *escape_shell(const char *bytes)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+./:,@%";
	_cleanup_free_ char *printable = escape_terminal(bytes);
	struct buf out = { 0 };
	const char *rest = bytes + strspn(bytes, plain);

	/* An '=' is special only in what could be an assignment, or at a word's start. */
	while (*bytes == '-' && *rest == '=')
		rest += 1 + strspn(rest + 1, plain);
	if (*bytes && !*rest)
		return xstrdup(bytes);

	if (strcmp(printable, bytes) != 0) {
		buf_add_str(&out, "$'");
		escape(&out, bytes, unsafe_on_terminal, "\\'");
		buf_add_char(&out, '\'');
	} else {
		buf_add_quoted(&out, bytes);
	}
	return buf_take(&out);
}
