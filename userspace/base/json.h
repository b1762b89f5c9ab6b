/* Bytes in JSON, and JSON as one line. */
#pragma once

#include <jansson.h>

#include "base/strv.h"

/* A string that holds any bytes, through escape_utf8(). NULL gives NULL, which "o*" leaves out. */
json_t *json_bytes(const char *bytes);
json_t *json_strv(const struct strv *strv);
/* The bytes of such a string, which the caller frees. NULL for any other value. */
char *json_to_bytes(const json_t *value);
/* Appends the bytes of an array of such strings. Returns 0 or -EINVAL. */
int json_to_strv(const json_t *array, struct strv *out);
/* The text of an object's member, or NULL. */
const char *json_member_text(const json_t *object, const char *key);
/* Compact ASCII with a final newline. The caller frees it. */
char *json_line(const json_t *value) _allocates_;
