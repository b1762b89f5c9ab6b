#include "config/parse/syntax.h"

#include "base/strv.h"
#include "config/parse/text.h"

#define WORD_SHOWN_MAX 200

/* The length of an unquoted rule, which may hold brackets and braces in pairs. */
static int word_length(const char *word)
{
	int length = 0;

	for (int depth = 0; length < WORD_SHOWN_MAX && !strchr(" \t\n,", word[length]); length++) {
		depth += !!strchr("[{", word[length]) - !!strchr("]}", word[length]);
		if (depth < 0)
			break;
	}
	return length;
}

/* Whether a '[' opens an IPv6 address, which a port or a prefix length follows, and not a list. */
static bool opens_address(const char *bracket)
{
	const char *next = strpbrk(bracket + 1, "[]");

	return next && (startswith(next, "]:") || startswith(next, "]/"));
}

/* The start of the unquoted rule that reaches this far. */
static const char *word_start(const char *text, const char *at)
{
	const char *start = at;

	while (start > text && !strchr(" \t\n,", start[-1]))
		start--;
	while (start < at && *start == '[' && !opens_address(start))
		start++;
	return start;
}

int syntax_needs_quotes(const char *text, struct position at, struct diag *diag)
{
	const char *word = text + text_offset(text, at);
	int length = word_length(word);
	const char *special = memchr(word, '{', length) && !strchr("*&!", *word) ? "{" : word;

	if (!strchr("*&!{@%`", *special))
		special = "[";
	diag_set_at(diag, at, "YAML reads the unquoted '%c' in %.*s as %s", *special, length, word,
		    *special == '*' ? "an alias" :
		    *special == '&' ? "an anchor" :
		    *special == '!' ? "a tag" :
		    *special == '{' ? "a mapping" :
		    *special == '[' ? "a list" :
				      "its own syntax");
	if (*special == '!')
		return diag_fix(diag, -EINVAL,
				"remove it; to leave something out of a rule, use 'except'");
	return diag_fix(diag, -EINVAL, "put it in quotes: \"%.*s\"", length, word);
}

/* Whether an unquoted rule has a variable or an IPv6 address, whose brackets YAML takes. */
static bool word_has_brackets(const char *word)
{
	int length = word_length(word);

	if (strchr("\"'", *word))
		return false;
	return memmem(word, length, "${", 2) ||
	       (memchr(word, '[', length) && memchr(word, ']', length));
}

int syntax_explain(const yaml_parser_t *parser, const char *file, const char *text,
		   struct diag *diag)
{
	struct position at = syntax_position(file, parser->problem_mark);
	struct position opened = syntax_position(file, parser->context_mark);
	const char *problem = parser->problem ?: "out of memory", *context = parser->context ?: "";
	const char *here = text + text_offset(text, at), *word = word_start(text, here);

	if (parser->error == YAML_READER_ERROR)
		return diag_refuse_at(diag, text_position(file, text, parser->problem_offset),
				      problem, "remove the character, or save the file as UTF-8");
	if (*here == '\t')
		return diag_refuse_at(diag, at, "YAML does not allow a tab here",
				      "indent with spaces");
	if (startswith(here, "```"))
		return diag_refuse_at(diag, at, "a Markdown fence is not YAML",
				      "remove the lines that start with ```");
	if (strstr(context, "an alias") || strstr(context, "an anchor") || strstr(context, "a tag"))
		return syntax_needs_quotes(text, opened, diag);
	if (strstr(problem, "escape") || strstr(problem, "hexdecimal"))
		return diag_refuse_at(diag, at,
				      "a backslash between double quotes starts a YAML escape",
				      "use single quotes, or double the backslash");
	if (strstr(context, "quoted scalar"))
		return diag_refuse_at(diag, opened, "this quote is never closed",
				      "add the closing quote");
	if (word_has_brackets(word) || (*word && strchr("@%`", *word)))
		return syntax_needs_quotes(text, text_position(file, text, word - text), diag);

	if (strstr(text, NO_BREAK_SPACE)) {
		at = text_position(file, text, strstr(text, NO_BREAK_SPACE) - text);
		return diag_refuse_at(diag, at,
				      "invalid YAML, probably because of this no-break space",
				      "replace it with an ordinary space");
	}

	diag_set_at(diag, at, "invalid YAML: %s", problem);
	if (strstr(context, "flow"))
		return diag_fix(diag, -EINVAL,
				"check the commas and the closing bracket, and quote any rule "
				"with punctuation");
	return diag_fix(diag, -EINVAL,
			"check the indentation, and that a space follows each ':' and '-'");
}
