#include "config/agents/command.h"

#include "config/agents/program.h"
#include "config/agents/runners.h"
#include "config/agents/shell_text.h"

/* So many commands are looked at, in all the wrappers of one launch. */
#define MAX_COMMANDS 64

/* A word of the command, or of a wrapper's text. The last of a list may have no text. */
struct word {
	const char *text;
	char *const *given;  /* the word of the command that it is, if others may go before that */
	char *const *within; /* or else the word of the command in whose text it ends, at 'end' */
	size_t end;
	bool is_uncertain;
};

struct word_list VEC_OF(struct word);

/* A wrapper that the search has entered. */
struct entered {
	const char *program;
	const struct entered *outer;
};

struct search {
	const struct catalogue *catalogue;
	const struct workspace *workspace;
	struct variables variables; /* with what the wrappers on the way assign */
	const struct entered *entered;
	size_t commands;
	bool is_ambiguous; /* A wrapper starts different agents. */
	struct agent_command *found;
};

static bool search_command(struct search *search, const struct word *words, size_t count);

static char *locate(const struct search *search, const char *word)
{
	return program_locate(word,
			      variables_lookup(&search->variables, "PATH") ?: "/bin:/usr/bin");
}

/* A package runs programs from others, which lie somewhere in the same node_modules. */
static void add_program(const struct search *search, const char *path)
{
	char *real = program_real_path(path, search->workspace), *modules;

	if (!real)
		return;
	if (runner_profile(real))
		strv_take_unique(&search->found->managers, xstrdup(runner_profile(real)));
	modules = strstr(real, MODULES);
	if (modules)
		modules[strlen(MODULES) - 1] = '\0';
	strv_take_unique(&search->found->programs, real);
}

/* Whether the file is node itself, and no shim or script that starts it. */
static bool is_node(const struct search *search, const char *path)
{
	_cleanup_free_ char *real = realpath(path, NULL);
	_cleanup_free_ char *text = program_read_wrapper(real, search->workspace);

	return real && !text && startswith(basename(real), "node");
}

/* Nix renames a program, and puts a script or a binary that starts it in its place. */
static bool is_nix_wrapper(const char *real)
{
	const char *name = basename(real);
	_cleanup_free_ char *wrapped = xasprintf("%.*s.%s-wrapped", (int)(name - real), real, name);

	return access(wrapped, F_OK) == 0;
}

/* A version manager's shim has the agent's name, and is a wrapper. */
static void add_file(const struct search *search, const char *word, const char *path, bool is_entry)
{
	struct agent_command *found = search->found;
	char *real = path ? realpath(path, NULL) : NULL;
	bool is_shim = real && (runner_profile(real) || is_nix_wrapper(real));
	struct strv *list = is_entry && !is_shim ? &found->entries : &found->wrappers;

	found->is_opaque |= is_shim || !real;
	if (!real)
		return;
	strv_take_unique(list, real);
	strv_take_unique(list, xstrdup(path));
	strv_take_unique(list, xstrdup(word));
}

/* Takes the agent that the first word starts. A later one takes the place of an earlier. */
static bool take_agent(struct search *search, const char *profile, const struct word *words,
		       size_t count)
{
	struct agent_command *found = search->found;
	_cleanup_free_ char *node = NULL;
	bool has_dashes = false;

	if (!profile)
		return false;
	search->is_ambiguous |= found->profile && !streq(found->profile, profile);
	free(found->profile);
	found->profile = xstrdup(profile);
	found->assigned = search->variables.more;
	found->rest = NULL;
	strv_clear(&found->arguments);
	for (const struct word *word = words + 1; word < words + count; word++) {
		if (!found->rest && !has_dashes)
			found->rest = word->given;
		if (word->text)
			strv_add(&found->arguments, word->text);
		has_dashes |= word->text && streq(word->text, "--");
	}
	found->text = found->rest ? NULL : words->within;
	found->offset = words->end;
	node = locate(search, "node");
	add_program(search, node);
	/* A script's first line leads there. */
	found->is_opaque |= node && !is_node(search, node);
	return true;
}

/* Takes the leading NAME=VALUE words, and returns their number. */
static size_t take_assignments(struct search *search, const struct word *words, size_t count)
{
	size_t taken = 0;

	for (; taken < count && words[taken].text && strchr(words[taken].text, '='); taken++) {
		const char *text = words[taken].text;
		size_t length = strcspn(text, "=");
		_cleanup_free_ char *name = xstrndup(text, length);
		struct variable *variable;
		char *copy;

		if (!agent_is_variable(name))
			break;
		/* What a wrapper computes is not known, and the outer value no longer holds. */
		variable = xcalloc(1, sizeof(*variable) + strlen(text) + 1);
		copy = memcpy(variable + 1, text, strlen(text));
		copy[length] = '\0';
		*variable = (struct variable){ copy,
					       words[taken].is_uncertain ? NULL : copy + length + 1,
					       search->variables.more };
		vec_push(&search->found->assignments, variable);
		search->variables.more = variable;
	}
	return taken;
}

/* A shell's text, with the words that "$@" stands for. */
struct script {
	const char *text;
	char *const *given; /* the word of the command that is the text, or NULL */
	bool is_file;
	const struct word *arguments;
	size_t count;
};

/* Returns whether the command passes the script's arguments on. */
static bool expand_words(const struct script *script, const struct shell_words *read,
			 struct word_list *out)
{
	bool passes = false;

	vec_foreach(word, read) {
		passes |= word->is_arguments;
		if (!word->is_arguments)
			vec_push(out, (struct word){ word->text, NULL, script->given, word->end,
						     word->is_uncertain });
		for (size_t i = 0; word->is_arguments && i < script->count; i++) {
			struct word argument = script->arguments[i];

			if (shell_text_picks_arguments(script->text))
				argument.given = NULL;
			vec_push(out, argument);
		}
	}
	return passes;
}

/* A file is a wrapper only of what it execs, ends with, or passes its arguments to. */
static bool search_script(struct search *search, const struct script *script)
{
	struct shell_reader reader = { script->text, .variables = &search->variables };
	_cleanup_(shell_words_clear) struct shell_words read = { 0 }, next = { 0 };
	bool found = false;

	while (shell_text_next(&reader, &read)) {
		const struct variable *before = search->variables.more;
		struct shell_reader ahead = reader;
		struct word_list words = { 0 };
		bool passes = expand_words(script, &read, &words);
		size_t first = streq(read.at->text, "export");

		if (!words.count)
			continue;
		first += take_assignments(search, words.at + first, words.count - first);
		if (first < words.count && words.at[first].text &&
		    !streq(read.at->text, "export")) {
			if (!script->is_file || passes || streq(words.at[first].text, "exec") ||
			    !shell_text_next(&ahead, &next))
				found |= search_command(search, words.at + first,
							words.count - first);
			search->variables.more = before;
		}
		vec_clear(&words);
	}
	return found;
}

/* Whether the first line is like "#!/bin/sh -e" or "#!/usr/bin/env bash". */
static bool names_shell(const char *text)
{
	_cleanup_free_ char *line = xstrndup(text, strcspn(text, "\n"));
	char *rest = startswith(line, "#!") ? line + 2 : NULL;

	for (char *word; (word = strsep(&rest, " \t"));)
		if (*word && *word != '-' && !streq(basename(word), "env"))
			return runner_is_shell(basename(word));
	return false;
}

/* Looks into a small script, which the first word names. */
static bool search_file(struct search *search, const char *path, bool is_shell,
			const struct word *words, size_t count)
{
	_cleanup_free_ char *real = program_real_path(path, search->workspace);
	_cleanup_free_ char *text = program_read_wrapper(real, search->workspace);
	const struct entered entered = { real, search->entered };
	const struct variable *before = search->variables.more;
	bool found;

	if (!text || !(is_shell || names_shell(text)))
		return false;
	for (const struct entered *outer = search->entered; outer; outer = outer->outer)
		if (streq(outer->program, real))
			return false;
	search->entered = &entered;
	found = search_script(search, &(struct script){ text, NULL, true, words + 1, count - 1 });
	search->found->is_opaque |= found;
	search->entered = entered.outer;
	search->variables.more = before;
	return found;
}

/* The first word is the operand of a runner of this kind. */
static bool search_operand(struct search *search, enum runner_kind kind, const struct word *words,
			   size_t count)
{
	_cleanup_free_ char *path = program_locate(words->text, NULL);
	/* The word after a shell's text is $0. */
	size_t first = MIN(count, 2);
	bool found;

	if (kind == RUNS_COMMAND) {
		first = take_assignments(search, words, count);
		return first < count && search_command(search, words + first, count - first);
	}
	if (kind == RUNS_SHELL_TEXT)
		return search_script(search, &(struct script){ words->text, words->given, false,
							       words + first, count - first });
	if (kind == RUNS_PACKAGE) {
		search->found->is_opaque = search->found->has_package = true;
		return take_agent(search, program_agent_by_package(search->catalogue, words->text),
				  words, count);
	}
	found = kind == RUNS_SHELL_SCRIPT ?
			search_file(search, path, true, words, count) :
			take_agent(
				search,
				program_agent_by_links(search->catalogue, path, search->workspace),
				words, count);
	if (found) {
		add_program(search, path);
		add_file(search, words->text, path, kind == RUNS_SCRIPT);
	}
	return found;
}

static size_t find_operand(const struct word *words, size_t count, enum runner_kind *kind)
{
	_cleanup_free_ const char **texts = xcalloc(count, sizeof(*texts));
	size_t known = 0;

	for (; known < count && words[known].text; known++)
		texts[known] = words[known].text;
	return runner_find_operand(texts, known, kind);
}

static bool search_command(struct search *search, const struct word *words, size_t count)
{
	_cleanup_free_ char *program = NULL;
	enum runner_kind kind;
	const char *profile;
	bool found, is_entry = false;
	size_t operand;

	if (!words->text || ++search->commands > MAX_COMMANDS)
		return false;
	program = locate(search, words->text);
	operand = find_operand(words, count, &kind);
	if (operand) {
		found = search_operand(search, kind, words + operand, count - operand);
	} else {
		profile =
			program_agent_by_name(search->catalogue, program ?: words->text, search->workspace) ?:
				program_agent_by_links(search->catalogue, program,
						       search->workspace);
		found = search_file(search, program, false, words, count);
		/* A wrapper that has an agent's name is that agent, whatever it runs. */
		if (profile && found && !streq(profile, search->found->profile)) {
			free(TAKE_PTR(search->found->profile));
			found = search->is_ambiguous = false;
		}
		is_entry = !found;
		found = found || take_agent(search, profile, words, count);
		if (words->given && !search->entered && !search->found->program)
			search->found->program = program ? xstrdup(program) : NULL;
	}
	if (found)
		add_program(search, program);
	/* These two are built into the shell. */
	if (found && !streq(words->text, "exec") && !streq(words->text, "command"))
		add_file(search, words->text, program, is_entry);
	return found;
}

void agent_command_find(const struct catalogue *catalogue, char *const *command,
			const struct workspace *workspace, struct agent_command *ret)
{
	struct search search = { catalogue, workspace, .found = ret,
				 .variables.home = workspace ? workspace->home : "/" };
	struct word_list words = { 0 };

	*ret = (struct agent_command){ 0 };
	do
		vec_push(&words, (struct word){ *command, .given = command });
	while (*command++);
	search_command(&search, words.at, words.count);
	vec_clear(&words);
	if (search.is_ambiguous)
		agent_command_clear(ret);
}

void agent_command_clear(struct agent_command *command)
{
	free(command->profile);
	free(command->program);
	strv_clear(&command->arguments);
	strv_clear(&command->programs);
	strv_clear(&command->entries);
	strv_clear(&command->wrappers);
	strv_clear(&command->managers);
	vec_foreach(variable, &command->assignments)
		free(*variable);
	vec_clear(&command->assignments);
	*command = (struct agent_command){ 0 };
}
