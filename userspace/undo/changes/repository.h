/*
 * The files of a .git directory hold together. If undo took back only some of them, a branch or
 * the index could name objects that are gone.
 */
#pragma once

#include "undo/changes/changes.h"

/* The length of the path of the .git that is or holds this path, or 0. */
size_t repository_length(const char *path);
/*
 * Leaves a repository alone as a whole if someone else has changed a file that undo would. If they
 * have changed other files in it, the objects that the session added stay.
 */
void repositories_guard(struct changes *changes, bool forces);
