/* Runs bytes through the name check's reader, as the kernel does. */
#pragma once

#include "base/buf.h"

/*
 * Appends a word for each result: the host, with a port for a request's target, "-" for a missing
 * one and "?" for what is unreadable. A last word "over" says that reading has ended. The bytes
 * come in segments of this size, or with 0 one by one and with nothing skipped.
 */
void flows_read(const char *bytes, size_t length, size_t segment, bool is_web, struct buf *out);
