/* Command rules as patterns over the text of shared/command.h. */
#pragma once

#include "base/diag.h"
#include "base/strv.h"

/* In a word, '*' is a wildcard and a backslash makes the next byte literal. */

/* For an allow or grant: the command starts with exactly these words. */
void command_add_prefix(struct strv *patterns, const struct strv *words);
/* For an approval: these words and no more. */
void command_add_whole(struct strv *patterns, const struct strv *words);
/* For any other rule: these leading operands, where "**" skips some, and these options anywhere. */
int command_add_loose(struct strv *patterns, const struct strv *words, struct diag *diag);
/* For a hole in such a rule, where nothing may be guessed: no skipping, and whole options only. */
int command_add_exact(struct strv *patterns, const struct strv *words, struct diag *diag);
/* Limits the patterns from this index on to a program that runs from a directory of that name. */
void command_keep_to_directory(struct strv *patterns, size_t first, const char *name);
/* What ends the text for a program that is run by this path. The caller frees it. */
char *command_encode_directory(const char *path) _allocates_;
/* The pattern for the shortest command that a prefix pattern matches. The caller frees it. */
char *command_least(const char *prefix) _allocates_;
/* The text that follows the program's name, for real arguments. The caller frees it. */
char *command_encode(char *const *arguments, size_t count) _allocates_;
