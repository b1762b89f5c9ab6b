/* Host names. */
#pragma once

#include "base/libc.h"
#include "shared/table.h"

/* Whether this is a name as tables and maps hold it: lower case ASCII, with no final dot. */
bool name_is_canonical(const char *name);
/* Lowers the case and drops a final dot, in place. Returns name_is_canonical(). */
bool name_canonicalise(char *name);
