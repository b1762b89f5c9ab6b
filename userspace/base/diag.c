#include "base/diag.h"

#include "base/alloc.h"
#include "base/colour.h"
#include "base/escape.h"

/* The arguments may point into the diagnostic, so it is cleared only after formatting. */
static void diag_replace(struct diag *diag, struct diag with)
{
	diag_clear(diag ?: &with);
	if (diag)
		*diag = with;
}

void diag_write(struct diag *diag, const char *format, ...)
{
	diag_replace(diag, (struct diag){ .message = format_arguments(format) });
}

void diag_write_at(struct diag *diag, struct position at, const char *format, ...)
{
	char *file = at.file ? xstrdup(at.file) : NULL;
	char *message = format_arguments(format);

	diag_replace(diag, (struct diag){ file, at.line, at.column, message, NULL });
}

int diag_write_errno(struct diag *diag, int error, const char *format, ...)
{
	_cleanup_free_ char *message = format_arguments(format);

	return diag_set(diag, error, "%s: %s", message, strerror(-error));
}

void diag_write_fix(struct diag *diag, const char *format, ...)
{
	char *fix;

	if (!diag)
		return;
	fix = format_arguments(format);
	free(diag->fix);
	diag->fix = fix;
}

void diag_print(const struct diag *diag, const char *level, FILE *stream)
{
	_cleanup_free_ char *place = escape_terminal(diag->file ?: program_invocation_short_name);
	_cleanup_free_ char *message = escape_terminal(diag->message ?: "unknown error");
	struct colour colour = colour_of(level, stream);

	fputs(place, stream);
	if (diag->line)
		fprintf(stream, ":%u", diag->line);
	if (diag->line && diag->column)
		fprintf(stream, ":%u", diag->column);
	fprintf(stream, ": %s%s%s: %s\n", colour.on, level, colour.off, message);
	if (diag->fix) {
		_cleanup_free_ char *fix = escape_terminal(diag->fix);

		fprintf(stream, "  fix: %s\n", fix);
	}
}

void diag_clear(struct diag *diag)
{
	free(diag->file);
	free(diag->message);
	free(diag->fix);
	*diag = (struct diag){ 0 };
}
