/*
 * Small blocks of memory for cordon. A launch takes thousands, and the C library searches its bins
 * before it makes each. Here a size has one list.
 *
 * The linker sends cordon's own calls here, except in a sanitized build, and leaves those of its
 * libraries alone. So no library may be given a block to free or to resize. There is one thread.
 */
#pragma once

#include "base/cleanup.h"

/* Larger blocks, and all that do not fit, come from the C library. */
#define HEAP_BLOCK_MAX_BYTES 256
#define HEAP_BYTES (256U << 10)

void *__wrap_malloc(size_t size);
/* These two take the C library's blocks too, and abort for one of the heap's that is not in use. */
void *__wrap_realloc(void *block, size_t size);
void __wrap_free(void *block);

void *__real_malloc(size_t size);
void *__real_realloc(void *block, size_t size);
void __real_free(void *block);
