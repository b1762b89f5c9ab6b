/* The files outside a workspace that run by themselves: at a login, in a new shell, or by name. */
#pragma once

#include <stdbool.h>

/* Whether the path is such a file, or lies in a directory of them. */
bool autorun_covers(const char *home, const char *path);
/* The same, or whether it is a directory above one. */
bool autorun_reaches(const char *home, const char *path);
