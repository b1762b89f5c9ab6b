/*
 * The extended attributes that a user can set, which include access control lists. Each is packed
 * as its name with a NUL, the length of its value in four bytes, and that value. They are sorted.
 */
#pragma once

#include "base/buf.h"

int attributes_read(int fd, struct buf *out);
/* The same for a descriptor that was opened with O_PATH. */
int attributes_read_unopened(int handle, struct buf *out);
/* Gives the file exactly these. */
int attributes_write(int fd, const struct buf *packed);
