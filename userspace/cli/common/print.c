#include "cli/common/print.h"

#include "base/colour.h"
#include "base/diag.h"
#include "base/escape.h"

void print_label(int width, const char *label)
{
	struct colour colour = colour_of(label, stdout);
	int padding = width - (int)strlen(label);

	printf("%s%s%s%*s", colour.on, label, colour.off, MAX(padding, 0), "");
}

void print_field(int width, const char *label, const char *format, ...)
{
	_cleanup_free_ char *text = NULL, *safe = NULL;
	va_list args;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	safe = escape_terminal(text);
	print_label(width, label);
	puts(safe);
}

void print_lines(const struct strv *lines)
{
	vec_foreach(line, lines) {
		_cleanup_free_ char *text = escape_terminal(*line);

		printf("    %s\n", text);
	}
}

void print_json(const json_t *value, FILE *stream)
{
	_cleanup_free_ char *line = json_line(value);

	fputs(line, stream);
}

void print_json_new(json_t *value, FILE *stream)
{
	print_json(value, stream);
	json_decref(value);
}

void print_columns(const char *titles, const struct strv *cells)
{
	_cleanup_(strv_clear) struct strv all = { 0 };
	_cleanup_free_ char *copy = xstrdup(titles);
	_cleanup_free_ size_t *widths = NULL;
	size_t columns = 1;

	for (const char *at = titles; *at; at++)
		columns += *at == ' ';
	for (char *rest = copy; rest;)
		strv_add(&all, strsep(&rest, " "));
	vec_foreach(cell, cells)
		strv_add(&all, **cell ? *cell : "-");
	widths = xcalloc(columns, sizeof(*widths));
	for (size_t i = 0; i < all.count; i++)
		widths[i % columns] = MAX(widths[i % columns], strlen(all.at[i]));
	for (size_t i = 0; i < all.count; i++) {
		if (i % columns == columns - 1)
			puts(all.at[i]);
		else
			printf("%-*s  ", (int)widths[i % columns], all.at[i]);
	}
}

void print_diag(const char *level, const char *fix, const char *format, ...)
{
	_cleanup_free_ char *message = NULL;
	va_list args;

	va_start(args, format);
	message = xvasprintf(format, args);
	va_end(args);
	diag_print(&(struct diag){ .message = message, .fix = (char *)fix }, level, stderr);
}
