/* The files outside a workspace that run by themselves: at a login, in a new shell, or by name. */
#pragma once

#include <stdbool.h>

/* Whether the path is a start-up file or a setting that names commands, or lies among those. */
bool autorun_is_setting(const char *home, const char *path);
/* The same for programs in PATH too, and for a directory above any of these. */
bool autorun_reaches(const char *home, const char *path);
