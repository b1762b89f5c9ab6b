/*
 * cordon __complete WORD...: what could stand in place of the last word, for the scripts in
 * completions/. The words are those after "cordon". The output is private to a release:
 *
 *   WORD<tab>SUMMARY   a candidate, which the shell matches against what was typed
 *   :KIND              the shell's own files, directories, programs, variables, users or hosts
 *   :command N         a command line of its own starts at word N, where "cordon" is word 0
 */
#include <ctype.h>
#include <signal.h>

#include "cli/common/usage.h"
#include "cli/profile.h"
#include "cli/synopsis.h"
#include "client/client.h"
#include "explain/text.h"
#include "rules/policy.h"

/* A silent daemon must not freeze the shell. */
#define PATIENCE_SECONDS 2

/* What has been typed before the last word. */
struct line {
	const char *command;
	struct synopsis synopsis;
	struct strv operands;
	/* The option whose value the last word is. */
	const struct synopsis_option *option;
	bool options_ended;
};

/* Placeholders of the help, and the classes, with what the shell has for them. */
static const struct {
	const char *placeholder;
	const char *kind;
} kinds[] = {
	{ "FILE", "files" },	{ "DIR", "directories" }, { "read", "files" },
	{ "write", "files" },	{ "exec", "files" },	  { "command", "programs" },
	{ "connect", "hosts" }, { "env", "variables" },	  { "--user", "users" },
};

static void offer(const char *word, const char *summary)
{
	if (*word)
		printf("%s\t%s\n", word, summary);
}

static void offer_kind(const char *placeholder)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (streq(placeholder, kinds[i].placeholder))
			printf(":%s\n", kinds[i].kind);
}

static void offer_members(const json_t *list, const char *key, const char *summary_key)
{
	const json_t *object;
	size_t i;

	json_array_foreach(list, i, object) {
		_cleanup_free_ char *word = print_member(object, key);
		_cleanup_free_ char *summary = print_member(object, summary_key);

		offer(word, summary);
	}
}

static void give_up(int signal)
{
	_exit(EXIT_SUCCESS);
}

/* A list in the daemon's reply, or NULL: a failure is for the command itself to report. */
static json_t *fetch(const char *method, const char *key)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	json_auto_t *reply = NULL;

	signal(SIGALRM, give_up);
	alarm(PATIENCE_SECONDS);
	client_call(method, NULL, &reply, &diag);
	alarm(0);
	return json_incref(json_object_get(reply, key));
}

static void offer_classes(const struct line *line)
{
	/* The environment is filtered at launch, so a running session has no grants for it. */
	bool running = streq(line->command, "grant") || streq(line->command, "revoke");

	for (size_t class = 0; class < CLASS_COUNT; class ++)
		if (class != CLASS_ENV || !running)
			offer(class_names[class], "");
}

static void offer_placeholder(const struct line *line, const char *name)
{
	json_auto_t *list = NULL;

	if (streq(name, "PROFILE")) {
		list = profile_list();
		offer_members(list, "name", "summary");
	} else if (streq(name, "SESSION")) {
		list = fetch("ps", "sessions");
		offer_members(list, "session", "command");
		offer_members(list, "name", "command");
	} else if (streq(name, "ID")) {
		list = fetch("requests", "requests");
		offer_members(list, "id", "target");
	} else if (streq(name, "CLASS")) {
		offer_classes(line);
	} else if (streq(name, "TARGET") && line->operands.count) {
		offer_kind(line->operands.at[line->operands.count - 1]);
	} else {
		offer_kind(name);
	}
}

/* value has alternatives between '|': placeholders in capitals, and words to type as they are. */
static void offer_value(const struct line *line, const char *value, const char *summary)
{
	_cleanup_free_ char *copy = xstrdup(value);
	char *rest = copy, *each;

	while ((each = strsep(&rest, "|")))
		if (isupper((unsigned char)*each))
			offer_placeholder(line, each);
		else
			offer(each, summary);
}

static void offer_option_values(const struct line *line, const char *name)
{
	vec_foreach(option, &line->synopsis.options) {
		if (!streq(option->name, name) || !option->value)
			continue;
		if (streq(option->value, "RULE"))
			offer_kind(strrchr(name, '-') + 1);
		else if (streq(name, "--ask"))
			offer_value(line, "auto|wait|never", "");
		else
			offer_value(line, option->value, option->summary);
	}
	offer_kind(name);
}

static void offer_options(const struct line *line)
{
	vec_foreach(option, &line->synopsis.options)
		if (option == synopsis_find(&line->synopsis, option->name))
			offer(option->name, option->summary);
}

/* The operand of a form that comes after those typed, or NULL. */
static const char *next_operand(const struct synopsis_form *form, const struct strv *typed)
{
	const struct strv *operands = &form->operands;

	for (size_t i = 0; i < typed->count && i < operands->count; i++)
		if (islower((unsigned char)*operands->at[i]) && !strchr(operands->at[i], '|') &&
		    !streq(operands->at[i], typed->at[i]))
			return NULL;
	if (typed->count < operands->count)
		return operands->at[typed->count];
	return form->last_repeats ? operands->at[operands->count - 1] : NULL;
}

/* Returns false if no operand can follow. */
static bool offer_operands(const struct line *line)
{
	bool any = false;

	vec_foreach(form, &line->synopsis.forms) {
		const char *operand = next_operand(form, &line->operands);

		if (operand)
			offer_value(line, operand, "");
		any |= operand != NULL;
	}
	return any;
}

static void read_synopsis(const struct command *command, struct synopsis *ret)
{
	_cleanup_free_ char *help = NULL;
	FILE *real = stdout, *memory;
	size_t length;

	memory = open_memstream(&help, &length);
	if (!memory)
		return;
	stdout = memory;
	command->run(2, (char *[]){ (char *)command->name, "--help", NULL });
	stdout = real;
	if (fclose(memory) == 0)
		synopsis_parse(help, ret);
}

static void take_word(struct line *line, const char *word)
{
	if (line->option) {
		line->option = NULL;
	} else if (line->options_ended || *word != '-' || !word[1]) {
		strv_add(&line->operands, word);
	} else if (streq(word, "--")) {
		line->options_ended = true;
	} else if (!strchr(word, '=')) {
		const struct synopsis_option *option = synopsis_find(&line->synopsis, word);

		line->option = option && option->value ? option : NULL;
	}
}

static void line_clear(struct line *line)
{
	synopsis_clear(&line->synopsis);
	strv_clear(&line->operands);
}

static void complete_arguments(const struct command *command, int argc, char **argv)
{
	_cleanup_(line_clear) struct line line = { .command = command->name };
	bool launches = streq(command->name, "run"), dashed;
	const char *last = argv[argc - 1];
	int at = 2;

	read_synopsis(command, &line.synopsis);
	while (at < argc - 1 && !(launches && line.operands.count))
		take_word(&line, argv[at++]);
	dashed = *last == '-' && !line.options_ended;

	if (line.option) {
		offer_option_values(&line, line.option->name);
	} else if (launches && (line.operands.count || !dashed)) {
		printf(":command %d\n", line.operands.count ? at - 1 : at);
	} else if (dashed && strchr(last, '=')) {
		_cleanup_free_ char *name = xstrndup(last, strcspn(last, "="));

		offer_option_values(&line, name);
	} else if (dashed || !offer_operands(&line)) {
		offer_options(&line);
	}
}

int command_complete(const struct command *commands, size_t count, int argc, char **argv)
{
	bool naming = argc == 2 || (argc == 3 && streq(argv[1], "help"));

	if (argc == 2 && *argv[1] == '-') {
		offer("--help", "List the commands");
		offer("--version", "Print the version");
		return EXIT_SUCCESS;
	}
	if (argc == 2)
		offer("help", "Describe a command");
	for (size_t i = 0; i < count && argc > 1; i++)
		if (naming)
			offer(commands[i].name, commands[i].summary);
		else if (streq(argv[1], commands[i].name))
			complete_arguments(&commands[i], argc, argv);
	return EXIT_SUCCESS;
}
