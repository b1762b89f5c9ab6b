/* What a compilation gives besides its states: their records, and the index for a later one. */
#pragma once

#include "compile/compiler.h"

/* Gives each new state its record. Fails with -EAGAIN if the base does not serve. */
int output_describe(struct compiler *compiler);
/* Records and gaps name states by their numbers. This puts in the cells, once those are known. */
void output_link(struct compiler *compiler);
void output_write_index(const struct compiler *compiler, size_t rule_count, struct buf *out);
