/* Makes a file again as it was, under one name of a directory. These write no journal. */
#pragma once

#include "undo/changes/changes.h"

/* Makes a regular file, a link or a FIFO under a name that is free. */
int remake_file(struct changes *changes, const struct change *change, const char *path);
/* Gives the file at the change's path its old attributes, and if need be its old contents. */
int remake_in_place(struct changes *changes, const struct change *change);
