/* The forms of a command's output. */
#pragma once

#include "base/codec.h"

/* Prints a word in a column of this width, in colour if it is a verdict or a status. */
void print_label(int width, const char *label);
/* Prints one line with a label in a column of this width. The text is escaped. */
void print_field(int width, const char *label, const char *format, ...) _printf_(3, 4);
/* Prints each line escaped and indented. */
void print_lines(const struct strv *lines);
/* Prints cells row by row, below titles that have spaces between them. An empty one shows "-". */
void print_columns(const char *titles, const struct strv *cells);
/* Prints a note or a warning on standard error. fix may be NULL. */
void print_diag(const char *level, const char *fix, const char *format, ...) _printf_(3, 4);

/* Each of these prints one line of JSON. print_json_new() takes the value over. */
void print_json(const json_t *value, FILE *stream);
void print_json_new(json_t *value, FILE *stream);
#define print_packed(stream, ...) print_json_new(json_pack(__VA_ARGS__), stream)
