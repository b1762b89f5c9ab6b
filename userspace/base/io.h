/* Whole-file reads and writes. Each returns 0 or a negative errno. */
#pragma once

#include "base/buf.h"

/* Appends all that is left to read. Fails with -EFBIG beyond limit bytes. */
int io_read_fd(int fd, size_t limit, struct buf *out);
int io_read_file(int dir, const char *path, size_t limit, struct buf *out);
int io_write_fd(int fd, const void *bytes, size_t length);
/* Writes to an existing file, as kernel interfaces want. */
int io_write_text(int dir, const char *path, const char *text);
/* Makes a directory and those above it, each for its owner alone. */
int io_make_directories(const char *path);
/* Readers see the old contents or the new, never a mixture. */
int io_replace_file(const char *path, mode_t mode, const void *bytes, size_t length);

#define IO_MAX_DESCRIPTORS 2

/* These two do not wait, and return as send() and recv() do. Descriptors come with the bytes. */
ssize_t io_send(int socket, const void *bytes, size_t length, const int *fds, size_t count);
/* Leaves fds alone unless as many arrive as it has room for. */
ssize_t io_receive(int socket, void *bytes, size_t length, int *fds, size_t count);
