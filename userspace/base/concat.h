/* Joins texts, with no format to parse. */
#pragma once

#include "base/alloc.h"

/* The caller frees the result. */
#define xconcat(...) concat_all((const char *const[]){ __VA_ARGS__, NULL })
char *concat_all(const char *const *texts) _allocates_;
