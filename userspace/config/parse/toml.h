/*
 * The strings of a TOML file, by key. The launcher runs no interpreter, since a session could have
 * put one in PATH, so this does without the full parser of 'cordon import'. It skips arrays and
 * values of other types, and does not look for a key that is defined twice.
 */
#pragma once

#include "base/diag.h"
#include "base/strv.h"

/* Between the parts of a key, which may themselves hold dots. */
#define TOML_DOT "\x1f"

/* Appends KEY, VALUE, KEY, VALUE... On failure it keeps those that came before the mistake. */
int toml_read(struct strv *toml, const char *file, const char *text, struct diag *diag);
/* The last string with this key, or NULL. */
const char *toml_find(const struct strv *toml, const char *format, ...) _printf_(2, 3);
/* The text as a TOML string. The caller frees it. */
char *toml_quote(const char *text) _allocates_;
