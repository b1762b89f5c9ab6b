#include "base/shell.h"

#include "base/buf.h"
#include "base/escape.h"

static void add_quoted(struct buf *word, char byte, enum shell_mode mode)
{
	if (mode == SHELL_GLOB && strchr("*\\$~{(=:", byte))
		buf_add_char(word, '\\');
	buf_add_char(word, byte);
}

/* text is at the opening quote. Returns what follows the closing one, or NULL. */
static const char *read_quoted(const char *text, bool dollar, enum shell_mode mode,
			       struct buf *word)
{
	char quote = *text++;

	for (; *text && *text != quote; text++) {
		char byte = *text;

		if (dollar && byte == '\\' && text[1] == 'x' && isxdigit((unsigned char)text[2]) &&
		    isxdigit((unsigned char)text[3])) {
			byte = (char)strtoul((char[]){ text[2], text[3], '\0' }, NULL, 16);
			text += 3;
		} else if ((dollar || quote == '"') && byte == '\\' &&
			   (text[1] == quote || text[1] == '\\')) {
			byte = *++text;
		}
		if (!byte)
			return NULL;
		/* A variable stays one between double quotes, and its fallback is its own. */
		if (quote == '"' && strchr("${:", byte))
			buf_add_char(word, byte);
		else
			add_quoted(word, byte, mode);
	}
	return *text ? text + 1 : NULL;
}

int shell_split(const char *text, enum shell_mode mode, struct strv *words, struct diag *diag)
{
	static const char blanks[] = " \t\n";

	while (*(text += strspn(text, blanks))) {
		_cleanup_(buf_clear) struct buf word = { 0 };

		while (text && *text && !strchr(blanks, *text)) {
			size_t letters = 0;

			while (isalnum((unsigned char)text[letters]) || text[letters] == '-')
				letters++;
			if (letters) {
				buf_add(&word, text, letters);
				text += letters;
			} else if (*text == '\'' || *text == '"') {
				text = read_quoted(text, false, mode, &word);
			} else if (*text == '$' && text[1] == '\'') {
				text = read_quoted(text + 1, true, mode, &word);
			} else if (*text == '\\' && text[1]) {
				add_quoted(&word, text[1], mode);
				text += 2;
			} else if (strchr("|&;<>", *text)) {
				diag_set(diag, -EINVAL,
					 "'%c' belongs to a shell, and each program that "
					 "it starts is judged alone",
					 *text);
				return diag_fix(diag, -EINVAL,
						"name one command, or quote the character");
			} else {
				buf_add_char(&word, *text++);
			}
		}
		if (!text)
			return diag_refuse(diag, "a quote is not closed",
					   "close it, or put a backslash before it");
		vec_push(words, buf_take(&word));
	}
	return 0;
}

char *shell_join(char *const *words, size_t count)
{
	struct buf out = { 0 };

	for (size_t i = 0; i < count; i++) {
		_cleanup_free_ char *word = escape_shell(words[i]);

		buf_addf(&out, "%s%s", i ? " " : "", word);
	}
	return buf_take(&out);
}
