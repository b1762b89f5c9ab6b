/* Describes a command from its table. */
#pragma once

#include "usage/command.h"

/* Returns "cordon NAME", or "cordond". */
char *help_title(const struct command_spec *command) _allocates_;
void help_print(const struct command_spec *command);
/* Prints the same as Markdown, for scripts/make-man. */
void help_print_markdown(const struct command_spec *command);
