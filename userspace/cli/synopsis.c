#include "cli/synopsis.h"

#include "config/parse/document.h"

/* Where "--name" starts in "  -x, --name VALUE  Summary". */
#define NAME_COLUMN 6

/* line is what follows "cordon", as in "check [--strict] [-w DIR] [FILE|PROFILE]...". */
static void add_form(struct synopsis *synopsis, char *line)
{
	struct synopsis_form form = { 0 };
	bool in_option = false;
	char *word;

	strsep(&line, " ");
	while ((word = strsep(&line, " "))) {
		if (in_option || startswith(word, "[-") || startswith(word, "[OPTION]")) {
			in_option = !strchr(word, ']');
		} else if (*word && *word != '-') {
			word += *word == '[';
			form.last_repeats = strstr(word, "...");
			vec_push(&form.operands, xstrndup(word, strcspn(word, "].")));
		}
	}
	vec_push(&synopsis->forms, form);
}

static void add_option(struct synopsis *synopsis, char letter, const char *name, const char *value,
		       const char *summary)
{
	vec_push(&synopsis->options,
		 (struct synopsis_option){ letter, xstrdup(name), value ? xstrdup(value) : NULL,
					   xstrdup(summary) });
}

static void add_options(struct synopsis *synopsis, char *line)
{
	char letter = (char)(line[2] == '-' ? line[3] : 0), *value = line + NAME_COLUMN;
	char *gap = strstr(value, "  "), *name, *placeholder;
	const char *summary = gap ? gap + strspn(gap, " ") : "";

	if (gap)
		*gap = '\0';
	name = strsep(&value, " ");
	placeholder = strstr(name, "CLASS");
	if (!placeholder) {
		add_option(synopsis, letter, name, value, summary);
		return;
	}
	*placeholder = '\0';
	for (size_t class = 0; class < CLASS_COUNT; class ++) {
		_cleanup_free_ char *each = xasprintf("%s%s", name, class_names[class]);

		if (!streq(name, "--ask-") || class_can_ask(class))
			add_option(synopsis, 0, each, value, summary);
	}
}

/* Appends the lines that continue an option's summary, which are indented further, to its own. */
static char *unfold(const char *help)
{
	char *text = xstrdup(help), *out = text;

	for (const char *at = help; *at; at++) {
		size_t indent = *at == '\n' ? strspn(at + 1, " ") : 0;

		if (indent > strlen("Usage: "))
			at += indent;
		*out++ = *at;
	}
	*out = '\0';
	return text;
}

void synopsis_parse(const char *help, struct synopsis *ret)
{
	_cleanup_free_ char *text = unfold(help);
	char *rest = text, *line;

	*ret = (struct synopsis){ 0 };
	while ((line = strsep(&rest, "\n"))) {
		if (startswith(line, "Usage: cordon ") || startswith(line, "       cordon "))
			add_form(ret, line + strlen("Usage: cordon "));
		else if (startswith(line, "  ") && strstr(line, "--") &&
			 strstr(line, "--") - line == NAME_COLUMN)
			add_options(ret, line);
	}
}

static const struct synopsis_option *find_letter(const struct synopsis *synopsis, char letter)
{
	vec_foreach(option, &synopsis->options)
		if (option->letter == letter)
			return option;
	return NULL;
}

const struct synopsis_option *synopsis_find(const struct synopsis *synopsis, const char *word)
{
	_cleanup_free_ char *name = xstrndup(word, strcspn(word, "="));

	vec_foreach(option, &synopsis->options)
		if (streq(option->name, name))
			return option;
	for (const char *at = word + 1; *at; at++) {
		const struct synopsis_option *option = find_letter(synopsis, *at);

		if (!option || !at[1])
			return option;
		/* The rest of the word is its value. */
		if (option->value)
			break;
	}
	return NULL;
}

void synopsis_clear(struct synopsis *synopsis)
{
	vec_foreach(option, &synopsis->options) {
		free(option->name);
		free(option->value);
		free(option->summary);
	}
	vec_foreach(form, &synopsis->forms)
		strv_clear(&form->operands);
	vec_clear(&synopsis->options);
	vec_clear(&synopsis->forms);
}
