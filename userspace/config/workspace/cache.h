/* The directory behind ${cache}: one for each workspace, which only its sessions use. */
#pragma once

#include "config/workspace/workspace.h"

/* The directory that holds the caches of all workspaces, below the user's cache directory. */
#define CACHES_NAME "/cordon"
/* The name of each cache ends in so many hexadecimal digits. */
#define CACHE_SUM_DIGITS 16

/* Where the cache is, or will be. If no lasting one is safe, the session gets one in its TMPDIR. */
char *cache_find(const struct workspace *workspace, const char *tmp, bool is_read_only) _allocates_;
