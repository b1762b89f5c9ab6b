/*
 * A command, described by one table. Its parser, its help, its part of the man page and the shells'
 * completion all come from that table.
 */
#pragma once

#include "base/diag.h"
#include "base/vec.h"

#define EXIT_USAGE 2
#define COMMAND_FORMS 3

struct command_option {
	const char *name;
	char letter; /* or 0 */
	/*
	 * This names the value, if the option takes one. A word in capitals is a placeholder. Words
	 * in lower case, with '|' between them, are the only values that the option accepts.
	 */
	const char *value;
	const char *help;
	/* One of these three receives the option. A row that has none only stands in the help. */
	bool *flag;
	const char **text;
	int (*take)(const char *name, const char *value); /* It returns 0 or EXIT_USAGE. */
	bool is_unlisted; /* Another row stands for it in the help. */
};

struct command_options {
	struct command_option *at;
	size_t count;
	size_t capacity;
};

/* A command line whose options have been taken. Both lists end with NULL. */
struct invocation {
	char **arguments; /* These are all the words after the command's name. */
	char **operands;
	size_t count;
	bool json;
	struct diag *diag; /* A command that returns a negative errno says why here. */
};

struct command_spec {
	const char *name; /* It is NULL for cordond, which has no commands. */
	const char *summary;
	/* Each form is one way to write the operands. A command without forms takes none. */
	const char *forms[COMMAND_FORMS];
	/* The help before and after the options. An indented line is kept as it is. */
	const char *about;
	const char *epilogue;
	/* Each of these lists ends with a zeroed row, and may be NULL. */
	const struct command_option *shared_options;
	const struct command_option *options;
	const char *json;   /* What --json does. */
	bool takes_command; /* The first operand ends the options. */
	/* Returns the exit status, or a negative errno. */
	int (*run)(const struct invocation *invocation);
	int usage_status; /* If this is not 0, a mistake exits with it in place of EXIT_USAGE. */
};

/* Lists every option, with --json and --help last. */
void command_list_options(const struct command_spec *command, struct command_options *ret);
void command_options_clear(struct command_options *options);
