/* How every command reads options, prints help and reports errors. */
#pragma once

#include <getopt.h>
#include <stdbool.h>

#include "base/diag.h"
#include "cli/common/command.h"

/*
 * getopt_long() for a command, whose name is argv[0]. It reports an unknown option or a missing
 * value itself and returns '?', upon which the command returns EXIT_USAGE.
 */
int usage_next_option(int argc, char **argv, const char *short_options,
		      const struct option *long_options);
/*
 * Reads the options of a command whose only ones are --json and --help. Returns false, with the
 * exit status, after printing the help or a mistake.
 */
bool usage_read_options(int argc, char **argv, const char *help, bool *json, int *status);
/*
 * Checks that there is one operand after the options for each of the names, which end with NULL.
 * Returns 0, or EXIT_USAGE after printing the mistake.
 */
int usage_check_operands(int argc, char **argv, const char *const *names);
/* Prints a help text on standard output. Returns EXIT_SUCCESS. */
int usage_help(const char *text);
/* Prints the mistake, and where the command's help is. command may be NULL. Returns EXIT_USAGE. */
int usage_error(const char *command, const char *format, ...) _printf_(2, 3);
/* Prints an error that is not one of usage. Returns EXIT_FAILURE. */
int usage_failure(const struct diag *diag);
