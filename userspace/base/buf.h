/* A growable byte string, kept NUL-terminated. A zeroed one is empty. */
#pragma once

#include "base/vec.h"

struct buf VEC_OF(char);

void buf_add(struct buf *buf, const void *bytes, size_t length);
void buf_add_char(struct buf *buf, char c);
void buf_add_str(struct buf *buf, const char *text);
void buf_addf(struct buf *buf, const char *format, ...) _printf_(2, 3);
/* Adds the text between single quotes, as a shell and git read them. */
void buf_add_quoted(struct buf *buf, const char *text);
/* Removes bytes from the front. */
void buf_consume(struct buf *buf, size_t length);
/* The contents, which the caller frees. Leaves the buffer empty. */
char *buf_take(struct buf *buf) _allocates_;
void buf_clear(struct buf *buf);
