/* JSON with comments and trailing commas, as editors and agents take it. */
#pragma once

#include <jansson.h>

#include "base/buf.h"

/* Returns NULL unless the text, which a NUL follows, is one object. flags are jansson's. */
json_t *jsonc_parse_object(const char *text, size_t length, size_t flags);
