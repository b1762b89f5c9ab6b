/*
 * Allocation that aborts when memory runs out. Every input is bounded, and enforcement does not
 * depend on any process staying alive, so there is nothing better to do.
 */
#pragma once

#include "base/cleanup.h"

#define _allocates_ __attribute__((returns_nonnull, warn_unused_result))

void *xcalloc(size_t count, size_t size) _allocates_;
void *xreallocarray(void *memory, size_t count, size_t size) _allocates_;
char *xstrdup(const char *text) _allocates_;
char *xstrndup(const char *text, size_t length) _allocates_;
char *xasprintf(const char *format, ...) _printf_(1, 2) _allocates_;
char *xvasprintf(const char *format, va_list args) _printf_(1, 0) _allocates_;

/* In a variadic function, formats the arguments that follow format. The caller frees the text. */
#define format_arguments(format)                   \
	({                                         \
		va_list args_;                     \
		char *text_;                       \
		va_start(args_, format);           \
		text_ = xvasprintf(format, args_); \
		va_end(args_);                     \
		text_;                             \
	})
