/* Numbers distinct sequences of 32-bit words from 0 up. A zeroed one is empty. */
#pragma once

#include "base/vec.h"

struct words VEC_OF(uint32_t);

struct intern_entry {
	size_t offset;
	uint32_t length;
	uint32_t hash;
};

struct intern {
	struct words pool;
	VEC(struct intern_entry) entries;
	uint32_t *buckets; /* an entry's number plus 1, or 0 */
	size_t bucket_count;
};

/* The sequence's number, which is the count so far if it is new. */
uint32_t intern_add(struct intern *intern, const uint32_t *words, size_t length);
/* Replaces the contents of out with a sequence. */
void intern_get(const struct intern *intern, uint32_t number, struct words *out);
void intern_clear(struct intern *intern);

/* Sorts, and drops repeats. */
void words_sort(struct words *words);
bool words_have(const struct words *sorted, uint32_t word);
void words_clear(struct words *words);
