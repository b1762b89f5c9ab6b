/* Text in aligned columns. */
#pragma once

#include "base/strv.h"

/* Prints cells, given row by row, on standard output. An empty one shows as "-". */
void columns_print(const struct strv *cells, size_t columns);
