#include "cli/complete.h"

#include "base/escape.h"
#include "cli/commands.h"
#include "cli/profile.h"
#include "client/client.h"
#include "explain/text.h"

/* A silent daemon must not freeze the shell. */
#define PATIENCE_SECONDS 2

/* What has been typed before the last word. */
struct line {
	const struct command_spec *command;
	struct command_options options;
	struct strv operands;
	const struct command_option *option; /* The last word is this option's value. */
	bool options_ended;
};

/* What the shell has for a placeholder, or for the target of a class. */
static const struct {
	const char *placeholder;
	const char *kind;
} kinds[] = {
	{ "FILE", "files" },	   { "PATH", "files" },	      { "DIR", "directories" },
	{ "PROGRAM", "programs" }, { "HOST", "hosts" },	      { "VARIABLE", "variables" },
	{ "USER", "users" },	   { "read", "files" },	      { "write", "files" },
	{ "exec", "files" },	   { "command", "programs" }, { "connect", "hosts" },
	{ "env", "variables" },
};

static void offer(const char *word, const char *summary)
{
	if (word)
		printf("%s\t%s\n", word, summary);
}

static void offer_kind(const char *placeholder)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (streq(placeholder, kinds[i].placeholder))
			printf(":%s\n", kinds[i].kind);
}

static void give_up(int signal)
{
	_exit(EXIT_SUCCESS);
}

/* A failure leaves the reply empty. The command itself will report it. */
static void fetch(enum method method, struct reply *ret)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };

	signal(SIGALRM, give_up);
	alarm(PATIENCE_SECONDS);
	if (client_call(&(struct call){ .method = method }, ret, &ignored) < 0)
		reply_clear(ret);
	alarm(0);
}

static void offer_sessions(void)
{
	_cleanup_(reply_clear) struct reply reply;

	fetch(METHOD_PS, &reply);
	for (int by_name = 0; by_name <= 1; by_name++) {
		vec_foreach(session, &reply.sessions) {
			_cleanup_free_ char *command = words_text(&session->description.command);

			offer(by_name ? session->self.name : session->self.id, command);
		}
	}
}

static void offer_requests(void)
{
	_cleanup_(reply_clear) struct reply reply;

	fetch(METHOD_REQUESTS, &reply);
	vec_foreach(request, &reply.requests) {
		_cleanup_free_ char *target = escape_terminal(request->access.target);

		printf("%" PRIu64 "\t%s\n", request->id, target);
	}
}

static void offer_classes(const struct line *line)
{
	/* The environment is filtered at launch, so a running session has no grants for it. */
	bool is_running = line->command == &command_grant || line->command == &command_revoke;

	for (size_t i = 0; i < CLASS_COUNT; i++)
		if (i != CLASS_ENV || !is_running)
			offer(class_names[i], "");
}

/* The value has alternatives between '|': placeholders in capitals, and literal words. */
static void offer_value(const struct line *line, const char *value)
{
	_cleanup_free_ char *copy = xstrdup(value);

	for (char *rest = copy, *each; (each = strsep(&rest, "|"));) {
		if (!isupper((unsigned char)*each))
			offer(each, "");
		else if (streq(each, "PROFILE"))
			profile_foreach(offer);
		else if (streq(each, "SESSION"))
			offer_sessions();
		else if (streq(each, "ID"))
			offer_requests();
		else if (streq(each, "CLASS"))
			offer_classes(line);
		else if (streq(each, "TARGET") && line->operands.count)
			offer_kind(line->operands.at[line->operands.count - 1]);
		else
			offer_kind(each);
	}
}

/* Offers the operand of a form that comes after those typed. Returns false if there is none. */
static bool offer_operand(const struct line *line, const char *form)
{
	_cleanup_free_ char *copy = xstrdup(form);
	size_t at = 0;

	for (char *rest = copy, *word; (word = strsep(&rest, " ")); at++) {
		bool repeats = strstr(word, "...");

		word += *word == '[';
		word[strcspn(word, "].")] = '\0';
		if (at == line->operands.count || repeats) {
			offer_value(line, word);
			return true;
		}
		if (islower((unsigned char)*word) && !strchr(word, '|') &&
		    !streq(word, line->operands.at[at]))
			break;
	}
	return false;
}

static bool offer_operands(const struct line *line)
{
	bool any = false;

	for (size_t i = 0; i < COMMAND_FORMS && line->command->forms[i]; i++)
		any |= offer_operand(line, line->command->forms[i]);
	return any;
}

/* Finds the option that takes the next word, or what follows '=', after a word such as "-qp". */
static const struct command_option *find_option_with_value(const struct line *line,
							   const char *word)
{
	_cleanup_free_ char *name = xstrndup(word, strcspn(word, "="));

	for (const char *letter = word + 1; *letter; letter++)
		vec_foreach(option, &line->options)
			if (option->value && (word[1] == '-' ? streq(option->name, name + 2) :
							       option->letter == *letter))
				return word[1] == '-' || !letter[1] ? option : NULL;
	return NULL;
}

static void take_word(struct line *line, const char *word)
{
	if (line->option)
		line->option = NULL;
	else if (line->options_ended || *word != '-' || !word[1])
		strv_add(&line->operands, word);
	else if (streq(word, "--"))
		line->options_ended = true;
	else if (!strchr(word, '='))
		line->option = find_option_with_value(line, word);
}

static void line_clear(struct line *line)
{
	command_options_clear(&line->options);
	strv_clear(&line->operands);
}

static void complete_arguments(const struct command_spec *command, int argc, char **argv)
{
	_cleanup_(line_clear) struct line line = { .command = command };
	const char *last = argv[argc - 1];
	bool dashed;
	int at = 2;

	command_list_options(command, &line.options);
	while (at < argc - 1 && !(command->takes_command && line.operands.count))
		take_word(&line, argv[at++]);
	dashed = *last == '-' && !line.options_ended;

	if (line.option) {
		offer_value(&line, line.option->value);
	} else if (command->takes_command && (line.operands.count || !dashed)) {
		printf(":command %d\n", line.operands.count ? at - 1 : at);
	} else if (dashed && strchr(last, '=')) {
		line.option = find_option_with_value(&line, last);
		if (line.option)
			offer_value(&line, line.option->value);
	} else if (dashed || !offer_operands(&line)) {
		vec_foreach(option, &line.options)
			if (option->help && !strstr(option->name, "CLASS"))
				printf("--%s\t%s\n", option->name, option->help);
	}
}

int complete_words(int argc, char **argv)
{
	if (argc == 2 && *argv[1] == '-') {
		offer("--help", "List the commands");
		offer("--version", "Print the version");
	} else if (argc == 2 || (argc == 3 && streq(argv[1], "help"))) {
		offer(argc == 2 ? "help" : NULL, "Describe a command");
		for (const struct command_spec *const *command = commands; *command; command++)
			offer((*command)->name, (*command)->summary);
	} else if (argc > 2 && commands_find(argv[1])) {
		complete_arguments(commands_find(argv[1]), argc, argv);
	}
	return EXIT_SUCCESS;
}
