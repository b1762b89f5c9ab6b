#include "usage/usage.h"

#include <getopt.h>

#include "base/buf.h"
#include "base/strv.h"
#include "base/suggest.h"
#include "usage/help.h"

/* getopt_long() returns this, plus the index of the option, for one that has no letter. */
#define FIRST_LONG_OPTION 256

static const struct command_spec *running;

int usage_error(const char *format, ...)
{
	_cleanup_free_ char *title = running ? help_title(running) : NULL;
	_cleanup_(diag_clear) struct diag diag = { 0 };
	va_list args;

	va_start(args, format);
	diag.message = xvasprintf(format, args);
	va_end(args);
	diag_fix(&diag, 0, "see '%s --help'", title ?: "cordon");
	diag_print(&diag, "error", stderr);
	return EXIT_USAGE;
}

int usage_failure(const struct diag *diag)
{
	diag_print(diag, "error", stderr);
	return EXIT_FAILURE;
}

int usage_expect_list(const struct invocation *invocation, const char *const *names)
{
	char **operand = invocation->operands;

	for (; *names; names++, operand++)
		if (!*operand)
			return usage_error("no %s given", *names);
	return *operand ? usage_error("unexpected argument '%s'", *operand) : 0;
}

/* Suggests the options that begin with the word, or else a close one, or else returns "". */
static char *suggest_options(const char *word, const struct option *options)
{
	const char *start = word + strspn(word, "-"), *closest;
	_cleanup_free_ char *typed = xstrndup(start, strcspn(start, "="));
	VEC(const char *) names = { 0 };
	struct buf text = { 0 };

	for (; options->name && strlen(typed) > 1; options++) {
		vec_push(&names, options->name);
		if (startswith(options->name, typed))
			buf_addf(&text, "%s '--%s'", text.count ? " or" : "; did you mean",
				 options->name);
	}
	closest = suggest_closest(typed, names.at, names.count);
	vec_clear(&names);
	if (text.count)
		buf_add_char(&text, '?');
	else if (closest)
		buf_addf(&text, "; did you mean '--%s'?", closest);
	return buf_take(&text);
}

static int report_option(const char *word, bool lacks_value, const struct option *known)
{
	_cleanup_free_ char *suggestion = suggest_options(word, known);

	if (lacks_value)
		return usage_error("%s needs a value", word);
	if (!startswith(word, "--"))
		return usage_error("unknown option '-%c'%s", optopt, suggestion);
	if (optopt)
		return usage_error("%.*s takes no value", (int)strcspn(word, "="), word);
	return usage_error("unknown option '%s'%s", word, suggestion);
}

static int check_choice(const struct command_option *option, const char *value)
{
	_cleanup_free_ char *copy = xstrdup(option->value);
	_cleanup_(buf_clear) struct buf choices = { 0 };

	for (char *rest = copy, *choice; (choice = strsep(&rest, "|"));) {
		if (isupper((unsigned char)*choice) || streq(choice, value))
			return 0;
		buf_addf(&choices, "%s%s", !choices.count ? "" : rest ? ", " : " or ", choice);
	}
	return usage_error("--%s takes %s, not '%s'", option->name, choices.at, value);
}

static int take_option(const struct command_option *option, const char *value)
{
	if (option->value && check_choice(option, value) != 0)
		return EXIT_USAGE;
	if (option->flag)
		*option->flag = true;
	if (option->text)
		*option->text = value;
	return option->take ? option->take(option->name, value) : 0;
}

/* Returns 0 or EXIT_USAGE. It stops at --help. */
static int take_options(const struct command_options *options, int argc, char **argv,
			const bool *wants_help)
{
	_cleanup_free_ struct option *known = xcalloc(options->count + 1, sizeof(*known));
	_cleanup_(buf_clear) struct buf letters = { 0 };
	struct option *next = known;
	int status = 0;

	buf_add_str(&letters, running->takes_command ? "+:" : ":");
	vec_foreach(option, options) {
		if (option->flag || option->text || option->take)
			*next++ = (struct option){
				option->name, option->value != NULL, NULL,
				option->letter ?: FIRST_LONG_OPTION + (int)(option - options->at)
			};
		if (option->letter)
			buf_add(&letters, (char[]){ option->letter, ':' }, option->value ? 2 : 1);
	}
	while (status == 0 && !*wants_help) {
		int before = optind, found = getopt_long(argc, argv, letters.at, known, NULL);
		const char *word = argv[optind - 1];

		if (found < 0)
			break;
		/* Within a run of letters such as -json, getopt has not passed the word yet. */
		if (found == '?' && (optind == before || *word != '-' || !word[1]))
			word = argv[optind];
		if (found == '?' || found == ':')
			return report_option(word, found == ':', known);
		vec_foreach(option, options)
			if (found == (option->letter ?: FIRST_LONG_OPTION + option - options->at))
				status = take_option(option, optarg);
	}
	return status;
}

static int refuse_operand(const struct command_options *options, const char *operand)
{
	vec_foreach(option, options)
		if (streq(option->name, "workspace"))
			return usage_error("unexpected '%s'; name the workspace with -w", operand);
	return usage_error("unexpected argument '%s'", operand);
}

int usage_run(const struct command_spec *command, int argc, char **argv)
{
	_cleanup_(command_options_clear) struct command_options options;
	_cleanup_(diag_clear) struct diag diag = { 0 };
	struct invocation invocation = { .arguments = argv + 1, .diag = &diag };
	bool wants_help = false;
	int status;

	running = command;
	command_list_options(command, &options);
	options.at[options.count - 1].flag = &wants_help;
	if (command->json)
		options.at[options.count - 2].flag = &invocation.json;
	status = take_options(&options, argc, argv, &wants_help);
	invocation.operands = argv + optind;
	invocation.count = argc - optind;
	if (wants_help)
		help_print(command);
	else if (status == 0 && invocation.count && !command->forms[0])
		status = refuse_operand(&options, argv[optind]);
	else if (status == 0)
		status = command->run(&invocation);
	if (status < 0)
		return usage_failure(&diag);
	return status == EXIT_USAGE ? command->usage_status ?: status : status;
}
