#include "config/parse/env_file.h"

#include "base/buf.h"
#include "config/parse/toml.h"

#define BLANK " \t\r"

struct reader {
	struct strv *variables;
	bool like_shell;
	const char *at;
	struct buf value;
};

static size_t name_length(const char *text)
{
	size_t length = 0;

	while (text[length] == '_' || isalnum((unsigned char)text[length]))
		length++;
	return length;
}

static void read_reference(struct reader *reader)
{
	bool braced = reader->at[1] == '{';
	const char *start = reader->at + 1 + braced;
	_cleanup_free_ char *name = xstrndup(start, name_length(start));
	const char *value = toml_find(reader->variables, "%s", name) ?: getenv(name);

	reader->at = start + strlen(name);
	reader->at += braced && *reader->at == '}';
	buf_add_str(&reader->value, *name ? value ?: "" : "$");
}

/* quote is the one that is open, or NUL. */
static void read_character(struct reader *reader, char quote)
{
	bool is_special = reader->like_shell ? quote != '\'' : quote == '"';
	const char *at = reader->at;

	if (is_special && reader->like_shell && *at == '$') {
		read_reference(reader);
	} else if (is_special && *at == '\\' && (at[1] == 'n' || (reader->like_shell && at[1]))) {
		buf_add(&reader->value, at[1] == 'n' ? "\n" : at + 1, 1);
		reader->at += 2;
	} else {
		buf_add_char(&reader->value, *reader->at++);
	}
}

/* Returns false, and reads nothing, unless a quote opens here and is closed. */
static bool read_quoted(struct reader *reader)
{
	char quote = *reader->at;
	const char *end = reader->at + 1;

	if (!strchr(reader->like_shell ? "\"'" : "\"'`", quote))
		return false;
	while (*end && *end != quote)
		end += 1 + (*end == '\\' && end[1] && quote == '"');
	if (!*end)
		return false;
	for (reader->at++; reader->at < end;)
		read_character(reader, quote);
	reader->at = end + 1;
	return true;
}

static void read_value(struct reader *reader)
{
	for (const char *start = reader->at;;) {
		size_t blanks = strspn(reader->at, BLANK);
		char next = reader->at[blanks];

		if (!next || next == '\n' ||
		    (next == '#' &&
		     (!reader->like_shell || strchr(BLANK, (reader->at + blanks)[-1]))))
			return;
		buf_add(&reader->value, reader->at, blanks);
		reader->at += blanks;
		if ((!reader->like_shell && reader->at != start) || !read_quoted(reader))
			read_character(reader, '\0');
	}
}

static void read_assignment(struct reader *reader)
{
	const char *name = reader->at + strspn(reader->at, BLANK), *sign;
	const char *exported = startswith(name, "export ");

	if (exported)
		name = exported + strspn(exported, BLANK);
	sign = name + name_length(name);
	sign += strspn(sign, BLANK);
	if (!name_length(name) || (*sign != '=' && (reader->like_shell || !startswith(sign, ": "))))
		return;
	reader->at = sign + 1 + strspn(sign + 1, BLANK);
	buf_add_str(&reader->value, "");
	read_value(reader);
	vec_push(reader->variables, xstrndup(name, name_length(name)));
	vec_push(reader->variables, buf_take(&reader->value));
}

void env_file_read(struct strv *variables, const char *text, bool like_shell)
{
	struct reader reader = { variables, like_shell, .at = text };

	while (*reader.at) {
		read_assignment(&reader);
		reader.at += strcspn(reader.at, "\n");
		reader.at += !!*reader.at;
	}
}
