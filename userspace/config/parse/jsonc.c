#include "config/parse/jsonc.h"

#include "base/cleanup.h"
#include "base/strv.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* JavaScript accepts lone surrogates and \u0000 in a key. jansson does not, so they are escaped. */
static const char *copy_string(const char *at, const char *end, struct buf *out)
{
	buf_add_char(out, *at++);
	while (at < end && *at != '"') {
		size_t run = *at == '\\' ? 2 : strcspn(at + 1, "\"\\") + 1;

		if (strncasecmp(at, "\\ud", 3) == 0 || startswith(at, "\\u0000"))
			buf_add_char(out, '\\');
		run = MIN(run, (size_t)(end - at));
		buf_add(out, at, run);
		at += run;
	}
	if (at < end)
		buf_add_char(out, *at++);
	return at;
}

/* Parsers disagree on whether U+2028 and U+2029 end a line, so there the text stays malformed. */
static const char *skip_comment(const char *at)
{
	const char *close = at[1] == '*' ? strstr(at + 2, "*/") : at + strcspn(at, "\r\n");

	if (!close || (at[1] == '/' && (memmem(at, close - at, "\u2028", 3) ||
					memmem(at, close - at, "\u2029", 3))))
		return NULL;
	return at[1] == '*' ? close + 2 : close;
}

json_t *jsonc_parse_object(const char *text, size_t length, size_t flags)
{
	const char *at = text, *end = at + length, *after;
	_cleanup_(buf_clear) struct buf plain = { 0 };
	size_t comma = 0;
	json_t *json;

	at = startswith(at, BYTE_ORDER_MARK) ?: at;
	while (at < end) {
		if (*at == '/' && (at[1] == '/' || at[1] == '*') && (after = skip_comment(at))) {
			buf_add_char(&plain, ' ');
			at = after;
			continue;
		}
		if (comma && (*at == '}' || *at == ']'))
			plain.at[comma] = ' ';
		if (!isspace((unsigned char)*at))
			comma = *at == ',' ? plain.count : 0;
		if (*at == '"')
			at = copy_string(at, end, &plain);
		else
			buf_add_char(&plain, *at++);
	}
	json = json_loadb(plain.at ?: "", plain.count, flags, NULL);
	if (json_is_object(json))
		return json;
	json_decref(json);
	return NULL;
}
