/* Reads and replaces the machine's settings, and runs its tools. */
#pragma once

#include "base/diag.h"
#include "base/strv.h"

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

bool system_has(const char *path);
/* Adds the paths that match a pattern, in the order of their bytes. */
void system_list(const char *pattern, struct strv *paths);
/* Reads a text file. */
int system_read(const char *path, char **ret, struct diag *diag);
/* The same, but an absent file gives NULL and is no error. */
int system_read_optional(const char *path, char **ret, struct diag *diag);
/* The text, or NULL if it cannot be read. */
char *system_peek(const char *path);
/*
 * Leaves the old text or the new, also after a power cut. It follows a link, and keeps the owner
 * and the mode. A new file gets the mode that is given. NULL removes the file.
 */
int system_write(const char *path, const char *text, mode_t mode, struct diag *diag);

/* The path of a tool in the system's own directories, or NULL. */
char *system_find_tool(const char *name);
/* Fails unless the tool exits 0. output may be NULL, and is set in either case. */
int system_run(const char *const *words, char **output, struct diag *diag);
