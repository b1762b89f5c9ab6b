/* The options and operands that several commands share. */
#pragma once

#include "config/layers/launch.h"
#include "usage/command.h"

#define WORKSPACE_OPTION(into)                                                                 \
	{                                                                                      \
		"workspace", 'w', "DIR", "The workspace (default: the git work tree, else .)", \
			.text = (into)                                                         \
	}

/* These options choose a policy, for run and for why. They fill policy_options_given. */
extern const struct command_option policy_options_table[];
extern struct policy_options policy_options_given;

/* Reads a CLASS operand. Returns 0, or EXIT_USAGE after printing the mistake. */
int policy_options_read_class(const char *word, enum access_class *ret);
