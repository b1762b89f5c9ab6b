/* Runs a program outside any session, and takes what it prints. */
#pragma once

#include "base/buf.h"

#define CAPTURE_MAX_BYTES (64U << 10)

/*
 * It runs in the root directory, with no input. Returns its status as wait() gives it, or a
 * negative errno: -EFBIG if it prints too much.
 */
int capture_output(const char *path, char *const *words, char *const *environment, struct buf *out);
