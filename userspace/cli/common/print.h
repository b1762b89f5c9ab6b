/* The forms of a command's output. */
#pragma once

#include "base/codec.h"

/* Prints a word in a column of this width, in colour if it is a verdict or a status. */
void print_label(int width, const char *label);
/* Prints one line with a label in a column of this width. The text is escaped. */
void print_field(int width, const char *label, const char *format, ...) _printf_(3, 4);
/* Prints each line escaped and indented. */
void print_lines(const struct strv *lines);
/* Prints cells, given row by row, in aligned columns. An empty one shows as "-". */
void print_columns(const struct strv *cells, size_t columns);

/* Each of these prints one line of JSON. */
void print_json(const json_t *value, FILE *stream);
void print_value(const struct codec *codec, const void *value);
