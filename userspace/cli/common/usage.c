#include "cli/common/usage.h"

#include "base/buf.h"
#include "base/strv.h"
#include "base/suggest.h"

/* "; did you mean '--x'?" for the options that a word starts, else for the closest; or "". */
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

int usage_next_option(int argc, char **argv, const char *short_options,
		      const struct option *long_options)
{
	bool in_order = *short_options == '+';
	_cleanup_free_ char *quiet =
		xasprintf("%s:%s", in_order ? "+" : "", short_options + in_order);
	int before = optind;
	int option = getopt_long(argc, argv, quiet, long_options, NULL);
	_cleanup_free_ char *suggestion = NULL;
	const char *word = argv[optind - 1];

	if (option != ':' && option != '?')
		return option;
	/* In the middle of a bundle such as -json, getopt has not passed the word yet. */
	if (option == '?' && (optind == before || *word != '-' || !word[1]))
		word = argv[optind];
	suggestion = suggest_options(word, long_options);

	if (option == ':')
		usage_error(argv[0], "%s needs a value", word);
	else if (!startswith(word, "--"))
		usage_error(argv[0], "unknown option '-%c'%s", optopt, suggestion);
	else if (optopt)
		usage_error(argv[0], "%.*s takes no value", (int)strcspn(word, "="), word);
	else
		usage_error(argv[0], "unknown option '%s'%s", word, suggestion);
	return '?';
}

bool usage_read_options(int argc, char **argv, const char *help, bool *json, int *status)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int option;

	*json = false;
	while ((option = usage_next_option(argc, argv, "h", options)) == 'j')
		*json = true;
	if (option >= 0)
		*status = option == 'h' ? usage_help(help) : EXIT_USAGE;
	return option < 0;
}

int usage_check_operands(int argc, char **argv, const char *const *names)
{
	int at = optind;

	for (; *names; names++, at++)
		if (at == argc)
			return usage_error(argv[0], "no %s given", *names);
	return at < argc ? usage_error(argv[0], "unexpected argument '%s'", argv[at]) : 0;
}

int usage_help(const char *text)
{
	fputs(text, stdout);
	return EXIT_SUCCESS;
}

int usage_error(const char *command, const char *format, ...)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	va_list args;

	va_start(args, format);
	diag.message = xvasprintf(format, args);
	va_end(args);
	diag_fix(&diag, 0, "see 'cordon%s%s --help'", command ? " " : "", command ?: "");
	diag_print(&diag, "error", stderr);
	return EXIT_USAGE;
}

int usage_failure(const struct diag *diag)
{
	diag_print(diag, "error", stderr);
	return EXIT_FAILURE;
}
