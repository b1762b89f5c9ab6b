#include "config/patterns/command_text.h"

#include "base/path.h"
#include "base/shell.h"

/* The first of this character that was not quoted, or NULL. */
static const char *find_bare(const char *word, char wanted)
{
	for (; *word; word += 1 + (*word == '\\' && word[1]))
		if (*word == wanted)
			return word;
	return NULL;
}

static int check_program(const char *word, struct diag *diag)
{
	if (!*word || *word == '-')
		return diag_refuse(diag, "the rule names no program",
				   "start with the program, as in: git push");
	if (find_bare(word, '('))
		return diag_refuse(diag, "a rule is the command alone",
				   "write git push, not Bash(git push)");
	if (find_bare(word, '='))
		return diag_refuse(diag, "a variable's assignment is no part of a command",
				   "start with the program");
	if (strchr(word, '/'))
		return diag_refuse(diag, "a command's program has no directory",
				   "write '%s'; the exec class takes paths",
				   strrchr(word, '/') + 1);
	return 0;
}

static int check_word(const char *word, bool last, struct diag *diag)
{
	const char *dollar = find_bare(word, '$'), *brace = find_bare(word, '{');
	const char *colon = strrchr(word, ':');

	if (strpbrk(word, "\x01\x02"))
		return diag_refuse(
			diag, "a rule cannot hold the bytes 0x01 and 0x02, which mark up commands",
			"end the rule before this word");
	if (dollar && (isalpha((unsigned char)dollar[1]) || dollar[1] == '_'))
		return diag_refuse(diag, "a variable needs braces",
				   "write ${NAME}, or \\$ for a dollar sign");
	if (!dollar && brace && strchr(brace, ','))
		return diag_refuse(diag, "braces are not expanded",
				   "write a rule for each command, or quote them");
	if (last && colon && colon > word && colon[-1] != '\\' && streq(colon, ":*"))
		return diag_refuse(
			diag, "every rule is a prefix already, and ':*' would need a real colon",
			"remove it, or write \\:* for words such as test:unit");
	return 0;
}

int command_text_parse(const struct variables *variables, const char *text, struct strv *words,
		       struct diag *diag)
{
	int r = shell_split(text, SHELL_GLOB, words, diag);

	for (size_t i = 0; i < words->count && r == 0; i++) {
		struct buf expanded = { 0 };
		char **word = &words->at[i];

		r = check_word(*word, i == words->count - 1, diag);
		if (r < 0 || (!strstr(*word, "${") && !path_below(*word, "~")))
			continue;
		r = variables_expand(variables, *word, EXPAND_PATTERN, &expanded, diag);
		free(*word);
		*word = buf_take(&expanded);
	}
	return r ?: check_program(words->count ? words->at[0] : "", diag);
}

bool command_text_uses_environment(const char *text)
{
	_cleanup_(strv_clear) struct strv words = { 0 };

	if (shell_split(text, SHELL_GLOB, &words, NULL) < 0)
		return true;
	vec_foreach(word, &words)
		if (variables_use_environment(*word))
			return true;
	return false;
}
