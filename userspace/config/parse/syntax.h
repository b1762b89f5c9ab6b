/* Explains YAML syntax errors in terms of the mistakes that people make in a policy. */
#pragma once

#include <yaml.h>

#include "base/diag.h"

static inline struct position syntax_position(const char *file, yaml_mark_t mark)
{
	return (struct position){ file, mark.line + 1, mark.column + 1 };
}

/* Describes the error on which a parser of text stopped. Returns -EINVAL. */
int syntax_explain(const yaml_parser_t *parser, const char *file, const char *text,
		   struct diag *diag);
/* Reports that the word at this place needs quotes. Returns -EINVAL. */
int syntax_needs_quotes(const char *text, struct position at, struct diag *diag);
