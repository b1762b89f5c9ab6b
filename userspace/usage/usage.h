/* Reads a command line by the command's table, and reports mistakes in it. */
#pragma once

#include "usage/command.h"

/* Takes the options and runs the command, whose name is argv[0]. Returns the exit status. */
int usage_run(const struct command_spec *command, int argc, char **argv);

/*
 * Checks that there is one operand for each name, and no more. An action counts as an operand.
 * Returns 0, or EXIT_USAGE after printing the mistake.
 */
#define usage_expect(invocation, ...) \
	usage_expect_list(invocation, (const char *[]){ __VA_ARGS__, NULL })
int usage_expect_list(const struct invocation *invocation, const char *const *names);

/* Prints a mistake, and where the help is. Returns EXIT_USAGE. */
int usage_error(const char *format, ...) _printf_(1, 2);
/* Prints an error that is not one of usage. Returns EXIT_FAILURE. */
int usage_failure(const struct diag *diag);
