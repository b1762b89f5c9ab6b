#include "config/parse/toml.h"

#include "base/buf.h"
#include "config/parse/text.h"

#define MAX_DEPTH 32
/* Each string has a copy of its table's name. */
#define MAX_KEY_BYTES 8192

struct scanner {
	const char *at;
	struct strv *strings;
};

static bool scan_value(struct scanner *scanner, const char *key, unsigned int depth);

static bool take(struct scanner *scanner, const char *text)
{
	const char *rest = startswith(scanner->at, text);

	scanner->at = rest ?: scanner->at;
	return rest;
}

static bool take_mark(struct scanner *scanner, const char *mark)
{
	scanner->at += strspn(scanner->at, " \t");
	return take(scanner, mark);
}

static void skip_blank_lines(struct scanner *scanner)
{
	while (*(scanner->at += strspn(scanner->at, " \t\n")) == '#')
		scanner->at += strcspn(scanner->at, "\n");
}

static void add_character(struct buf *out, unsigned long code)
{
	static const unsigned char leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more = (code > 0x7f) + (code > 0x7ff) + (code > 0xffff);

	buf_add_char(out, (char)(leads[more] | code >> 6 * more));
	while (more--)
		buf_add_char(out, (char)(0x80 | (code >> 6 * more & 0x3f)));
}

static bool scan_escape(struct scanner *scanner, struct buf *out)
{
	static const char letters[] = "btnfre\"\\", meanings[] = "\b\t\n\f\r\033\"\\";
	char letter = *scanner->at;
	const char *known = letter ? strchr(letters, letter) : NULL;
	size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
	_cleanup_free_ char *hex = NULL;

	if (isspace((unsigned char)letter)) {
		scanner->at += strspn(scanner->at, " \t\n");
		return true;
	}
	if (known) {
		buf_add_char(out, meanings[known - letters]);
	} else {
		if (!digits || strspn(scanner->at + 1, "0123456789abcdefABCDEF") < digits)
			return false;
		hex = xstrndup(scanner->at + 1, digits);
		add_character(out, strtoul(hex, NULL, 16));
	}
	scanner->at += 1 + digits;
	return true;
}

static bool scan_string(struct scanner *scanner, struct buf *out)
{
	const char quote = *scanner->at, fence[] = { quote, quote, quote, '\0' };
	bool multiline = take(scanner, fence);

	buf_add_str(out, "");
	scanner->at += !multiline || *scanner->at == '\n';
	while (*scanner->at && (multiline || *scanner->at != '\n')) {
		/* Quotes may stand just before the closing three. */
		if (multiline ? startswith(scanner->at, fence) && scanner->at[3] != quote :
				*scanner->at == quote) {
			scanner->at += multiline ? 3 : 1;
			return true;
		}
		if (quote != '"' || !take(scanner, "\\"))
			buf_add_char(out, *scanner->at++);
		else if (!scan_escape(scanner, out))
			break;
	}
	return false;
}

static bool is_quote(char c)
{
	return c == '"' || c == '\'';
}

/* Appends each part after a TOML_DOT. */
static bool scan_key(struct scanner *scanner, struct buf *key)
{
	do {
		const char *start = scanner->at += strspn(scanner->at, " \t");

		buf_add_str(key, TOML_DOT);
		if (is_quote(*start) && !scan_string(scanner, key))
			return false;
		while (!is_quote(*start) && (isalnum((unsigned char)*scanner->at) ||
					     *scanner->at == '_' || *scanner->at == '-'))
			buf_add_char(key, *scanner->at++);
		if (scanner->at == start)
			return false;
	} while (take_mark(scanner, "."));
	return key->count <= MAX_KEY_BYTES;
}

/* table is NULL inside an array, whose strings are not kept. */
static bool scan_pair(struct scanner *scanner, const char *table, unsigned int depth)
{
	_cleanup_(buf_clear) struct buf key = { 0 };

	buf_add_str(&key, table ?: "");
	return scan_key(scanner, &key) && take_mark(scanner, "=") &&
	       scan_value(scanner, table ? key.at : NULL, depth);
}

static bool scan_items(struct scanner *scanner, const char *key, const char *end,
		       unsigned int depth)
{
	do {
		skip_blank_lines(scanner);
		if (take(scanner, end))
			return true;
		if (*end == '}' ? !scan_pair(scanner, key, depth) :
				  !scan_value(scanner, key, depth))
			return false;
		skip_blank_lines(scanner);
	} while (take(scanner, ","));
	return take(scanner, end);
}

static bool scan_value(struct scanner *scanner, const char *key, unsigned int depth)
{
	_cleanup_(buf_clear) struct buf value = { 0 };
	size_t length;

	if (depth > MAX_DEPTH)
		return false;
	if (take_mark(scanner, "["))
		return scan_items(scanner, NULL, "]", depth + 1);
	if (take(scanner, "{"))
		return scan_items(scanner, key, "}", depth + 1);
	if (!is_quote(*scanner->at)) {
		length = strcspn(scanner->at, ",]}#\n");
		scanner->at += length;
		return length;
	}
	if (!scan_string(scanner, &value))
		return false;
	if (key) {
		strv_add(scanner->strings, key + strlen(TOML_DOT));
		vec_push(scanner->strings, buf_take(&value));
	}
	return true;
}

static bool scan_file(struct scanner *scanner)
{
	_cleanup_(buf_clear) struct buf table = { 0 };
	bool in_array = false;

	for (skip_blank_lines(scanner); *scanner->at; skip_blank_lines(scanner)) {
		if (take(scanner, "[")) {
			buf_clear(&table);
			in_array = take(scanner, "[");
			if (!scan_key(scanner, &table) || !take(scanner, in_array ? "]]" : "]"))
				return false;
		} else if (!scan_pair(scanner, in_array ? NULL : table.at ?: "", 0)) {
			return false;
		}
		scanner->at += strspn(scanner->at, " \t");
		if (!strchr("#\n", *scanner->at))
			return false;
	}
	return true;
}

int toml_read(struct strv *toml, const char *file, const char *text, struct diag *diag)
{
	struct scanner scanner = { text, toml };

	if (scan_file(&scanner))
		return 0;
	return diag_set_at(diag, text_position(file, text, scanner.at - text), "invalid TOML");
}

const char *toml_find(const struct strv *toml, const char *format, ...)
{
	_cleanup_free_ char *key = format_arguments(format);

	for (size_t i = toml->count; i; i -= 2)
		if (streq(toml->at[i - 2], key))
			return toml->at[i - 1];
	return NULL;
}

char *toml_quote(const char *text)
{
	struct buf out = { 0 };

	buf_add_char(&out, '"');
	for (; *text; text++)
		if (*text == '"' || *text == '\\' || iscntrl((unsigned char)*text))
			buf_addf(&out, "\\u%04x", *text);
		else
			buf_add_char(&out, *text);
	buf_add_char(&out, '"');
	return buf_take(&out);
}
