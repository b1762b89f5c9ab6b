/*
 * A refused write names one file, which is often a temporary one. The user means something larger:
 * that repository, or that tool's cache.
 */
#pragma once

#define MEANT_RUNS_OUTSIDE "what is written here runs outside the session"

/* The directory to open for a write to this path, or NULL if there is none but the path itself. */
char *meant_directory(const char *home, const char *path);
