#include "usage/help.h"

#define LINE_COLUMNS 92
/* The help of a longer option starts on the next line. */
#define OPTION_COLUMNS 28

char *help_title(const struct command_spec *command)
{
	return command->name ? xasprintf("cordon %s", command->name) : xstrdup("cordond");
}

/* Prints each way to call the command, after the text for the first or for the others. */
static void print_forms(const struct command_spec *command, const char *first, const char *others)
{
	_cleanup_free_ char *title = help_title(command);

	for (size_t i = 0; i < COMMAND_FORMS && (i == 0 || command->forms[i]); i++)
		printf("%s%s [OPTION]...%s%s\n", i ? others : first, title,
		       command->forms[i] ? " " : "", command->forms[i] ?: "");
}

/* As in "-w, --workspace DIR". */
static char *option_text(const struct command_option *option, const char *without_letter)
{
	return xasprintf("%s--%s%s%s",
			 option->letter ? (char[]){ '-', option->letter, ',', ' ', 0 } :
					  without_letter,
			 option->name, option->value ? " " : "", option->value ?: "");
}

static void print_option(const struct command_option *option, int width)
{
	_cleanup_free_ char *name = option_text(option, "    ");
	int indent = width + 3, column = printf("  %-*s ", width, name);

	if (column > indent)
		column = LINE_COLUMNS;
	for (const char *word = option->help; *word; word += *word == ' ') {
		int length = (int)strcspn(word, " ");

		if (column + 1 + length > LINE_COLUMNS)
			column = printf("\n%*s", indent, "") - 1;
		column += printf(" %.*s", length, word);
		word += length;
	}
	putchar('\n');
}

void help_print(const struct command_spec *command)
{
	_cleanup_(command_options_clear) struct command_options options;
	size_t width = 0;

	command_list_options(command, &options);
	vec_foreach(option, &options) {
		_cleanup_free_ char *name = option_text(option, "    ");

		if (!option->is_unlisted && strlen(name) <= OPTION_COLUMNS)
			width = MAX(width, strlen(name));
	}
	print_forms(command, "Usage: ", "       ");
	printf("\n%s\n", command->about);
	vec_foreach(option, &options)
		if (!option->is_unlisted)
			print_option(option, (int)width);
	if (command->epilogue)
		printf("\n%s", command->epilogue);
}

static void print_as_markdown(const char *text)
{
	for (bool is_code = false, starts_line = true; *text; starts_line = *text++ == '\n') {
		is_code = starts_line ? *text == ' ' : is_code;
		if (is_code && starts_line)
			fputs("  ", stdout);
		if (!is_code && strchr("\\`*_[]<>|#~^$-", *text))
			putchar('\\');
		putchar(*text);
	}
	putchar('\n');
}

void help_print_markdown(const struct command_spec *command)
{
	_cleanup_(command_options_clear) struct command_options options;

	command_list_options(command, &options);
	if (command->name)
		printf("### cordon %s\n\n", command->name);
	print_forms(command, "    ", "    ");
	putchar('\n');
	print_as_markdown(command->about);
	vec_foreach(option, &options) {
		_cleanup_free_ char *name = option_text(option, "");

		if (option->is_unlisted)
			continue;
		printf("`%s`\n: ", name);
		print_as_markdown(option->help);
		putchar('\n');
	}
	print_as_markdown(command->epilogue ?: "");
}
