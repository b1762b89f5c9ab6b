#include "config/parse/git_config.h"

#include "base/buf.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct reader {
	const char *at;
	const char *end;
};

/* The end of the text reads as the end of a line, and so does CR LF. */
static char next(struct reader *reader)
{
	if (reader->at == reader->end)
		return '\n';
	if (*reader->at == '\r' && reader->at + 1 < reader->end && reader->at[1] == '\n')
		reader->at++;
	return *reader->at++;
}

/* Git has character classes of its own, whatever the locale. */
static bool is_space(char c)
{
	return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

static bool is_key_character(char c)
{
	return isascii(c) && (isalnum((unsigned char)c) || c == '-');
}

static bool read_subsection(struct reader *reader, char c, struct buf *key)
{
	for (; is_space(c); c = next(reader))
		if (c == '\n')
			return false;
	if (c != '"')
		return false;
	buf_add_char(key, '.');
	while ((c = next(reader)) != '"') {
		if (c == '\\')
			c = next(reader);
		if (c == '\n')
			return false;
		buf_add_char(key, c);
	}
	return next(reader) == ']';
}

/* Starts after the '['. */
static bool read_section(struct reader *reader, struct buf *key)
{
	char c;

	while (is_key_character(c = next(reader)) || c == '.')
		buf_add_char(key, (char)tolower((unsigned char)c));
	if (c == ']' ? !key->count : !read_subsection(reader, c, key))
		return false;
	buf_add_char(key, '.');
	return true;
}

static bool read_escape(struct reader *reader, struct buf *value)
{
	static const char written[] = "tbn\\\"", meant[] = "\t\b\n\\\"";
	char c = next(reader);
	const char *found = c ? strchr(written, c) : NULL;

	if (found)
		buf_add_char(value, meant[found - written]);
	return found || c == '\n';
}

/* Starts after the '='. Inner white space is kept as it stands, as git does from 2.45 on. */
static bool read_value(struct reader *reader, struct buf *value)
{
	bool is_quoted = false, is_comment = false;
	size_t end = 0;
	char c;

	while ((c = next(reader)) != '\n') {
		is_comment |= !is_quoted && (c == ';' || c == '#');
		if (is_comment || (!is_quoted && is_space(c) && !value->count))
			continue;
		if (c == '"')
			is_quoted = !is_quoted;
		else if (c != '\\')
			buf_add_char(value, c);
		else if (!read_escape(reader, value))
			return false;
		if (is_quoted || !is_space(c))
			end = value->count;
	}
	buf_add_str(value, "");
	value->at[end] = '\0';
	return !is_quoted;
}

/* A NUL in a subsection ends the key there, for git as for the copy that is made here. */
static bool read_setting(struct reader *reader, char c, const struct buf *section,
			 struct git_config *out)
{
	_cleanup_(buf_clear) struct buf key = { 0 }, value = { 0 };

	buf_add(&key, section->at ?: "", section->count);
	for (; is_key_character(c); c = next(reader))
		buf_add_char(&key, (char)tolower((unsigned char)c));
	while (c == ' ' || c == '\t')
		c = next(reader);
	if (c != '\n' && (c != '=' || !read_value(reader, &value)))
		return false;
	vec_push(out, (struct git_setting){ buf_take(&key), c == '=' ? buf_take(&value) : NULL });
	return true;
}

int git_config_parse(const char *bytes, size_t length, struct git_config *out)
{
	struct reader reader = { bytes, bytes + length };
	_cleanup_(buf_clear) struct buf section = { 0 };
	bool is_comment = false, is_valid = true;

	if (length >= strlen(BYTE_ORDER_MARK) && startswith(bytes, BYTE_ORDER_MARK))
		reader.at += strlen(BYTE_ORDER_MARK);
	while (is_valid && reader.at < reader.end) {
		char c = next(&reader);

		is_comment = c != '\n' && (is_comment || c == '#' || c == ';');
		if (is_comment || is_space(c))
			continue;
		if (c == '[') {
			buf_clear(&section);
			is_valid = read_section(&reader, &section);
		} else {
			is_valid = isascii(c) && isalpha((unsigned char)c) &&
				   read_setting(&reader, c, &section, out);
		}
	}
	return is_valid ? 0 : -EINVAL;
}

void git_config_clear(struct git_config *config)
{
	vec_foreach(setting, config) {
		free(setting->key);
		free(setting->value);
	}
	vec_clear(config);
}
