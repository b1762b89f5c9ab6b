/* The lines of a small file that a person may have edited, without blank ones and # comments. */
#pragma once

#include "base/buf.h"
#include "base/diag.h"

typedef int line_fn(char *line, struct position at, void *context, struct diag *diag);

/* Calls take for each trimmed line, and stops at its first error. */
int lines_each(const char *file, const struct buf *bytes, line_fn *take, void *context,
	       struct diag *diag);
/* Cuts the blanks off both ends, in place. */
char *lines_trim(char *text);
