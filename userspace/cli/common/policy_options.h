/* The policy options that run and why share. */
#pragma once

#include <getopt.h>

#include "config/layers/launch.h"

#define POLICY_SHORT_OPTIONS "p:w:"

/* The help text for these options. */
extern const char policy_options_help[];

/*
 * A command's long options followed by the policy options, for getopt_long(). The command's values
 * must be below 1000. The caller frees the array.
 */
struct option *policy_options_table(const struct option *own);
/* Returns 1 if it took the option, 0 if it is the command's own, or a negative errno. */
int policy_options_take(struct policy_options *options, int option, const char *argument,
			struct diag *diag);
void policy_options_clear(struct policy_options *options);

/* Reads the CLASS operand of a command. Returns 0, or EXIT_USAGE after printing the mistake. */
int options_take_class(const char *command, const char *word, enum access_class *ret);
