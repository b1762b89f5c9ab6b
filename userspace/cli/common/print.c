#include "cli/common/print.h"

#include "base/colour.h"
#include "base/escape.h"

void print_label(int width, const char *label)
{
	struct colour colour = colour_of(label, stdout);
	int padding = width - (int)strlen(label);

	printf("%s%s%s%*s", colour.on, label, colour.off, padding > 0 ? padding : 0, "");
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

void print_columns(const struct strv *cells, size_t columns)
{
	_cleanup_free_ size_t *widths = xcalloc(columns, sizeof(*widths));

	for (size_t i = 0; i < cells->count; i++)
		if (strlen(cells->at[i]) > widths[i % columns])
			widths[i % columns] = strlen(cells->at[i]);
	for (size_t i = 0; i < cells->count; i++) {
		const char *cell = *cells->at[i] ? cells->at[i] : "-";

		if (i % columns == columns - 1)
			puts(cell);
		else
			printf("%-*s  ", (int)widths[i % columns], cell);
	}
}

void print_value(const struct codec *codec, const void *value)
{
	json_auto_t *json = codec_encode(codec, value);

	print_json(json, stdout);
}
