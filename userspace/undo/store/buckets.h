/*
 * A hash table whose buckets are the C library's search trees. It never has to grow, and keys that
 * a session has chosen to collide cost no more than a single tree would. A zeroed one is empty.
 */
#pragma once

#include "base/alloc.h"

struct buckets {
	void **roots;
};

typedef int item_compare_fn(const void *a, const void *b);

uint64_t buckets_hash(const void *bytes, size_t length, uint64_t seed);
/* Returns the item that equals the key, or NULL. */
void *buckets_find(const struct buckets *buckets, uint64_t hash, const void *key,
		   item_compare_fn *compare);
/* Returns the item, or an equal one that was there before. The items stay the caller's. */
void *buckets_add(struct buckets *buckets, uint64_t hash, void *item, item_compare_fn *compare);
void buckets_clear(struct buckets *buckets);
