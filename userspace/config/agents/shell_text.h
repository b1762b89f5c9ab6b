/* The simple commands in a shell's text, as far as they can be told without running any. */
#pragma once

#include "config/patterns/variables.h"

struct shell_word {
	char *text;	   /* without quotes; what cannot be expanded stays as it was written */
	size_t end;	   /* the offset of what follows it in the shell's text */
	bool is_uncertain; /* some of it could not be expanded */
	bool is_arguments; /* it is "$@" */
};

struct shell_words VEC_OF(struct shell_word);

struct shell_reader {
	const char *text;
	size_t offset;
	const struct variables *variables;
	int depth;	   /* of brackets */
	bool has_document; /* A here-document follows this line, and ends the reading. */
};

/* Gives the next command's words, without redirections. Returns false at the end. */
bool shell_text_next(struct shell_reader *reader, struct shell_words *ret);
/* Whether the text may tell its arguments apart by their positions, or change them. */
bool shell_text_picks_arguments(const char *text);
void shell_words_clear(struct shell_words *words);
