/* A file's bytes as editors save them, turned into UTF-8 with no BOM and with LF line ends. */
#pragma once

#include "base/buf.h"
#include "base/diag.h"

#define NO_BREAK_SPACE "\u00a0"

/* Takes UTF-8, and UTF-16 with a BOM. The result holds no NUL. */
int text_decode(const char *file, const char *bytes, size_t length, struct buf *out,
		struct diag *diag);
/* The place of a byte. Columns count characters. */
struct position text_position(const char *file, const char *text, size_t offset);
/* The reverse. A place past the end gives the end. */
size_t text_offset(const char *text, struct position at);
