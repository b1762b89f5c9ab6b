#include "undo/store/buckets.h"

#include <search.h>
/* A shared library would be loaded at every launch. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#define BUCKET_BITS 11
#define BUCKETS (1U << BUCKET_BITS)

uint64_t buckets_hash(const void *bytes, size_t length, uint64_t seed)
{
	return XXH3_64bits_withSeed(bytes, length, seed);
}

static void **root_of(const struct buckets *buckets, uint64_t hash)
{
	return &buckets->roots[hash >> (64 - BUCKET_BITS)];
}

void *buckets_find(const struct buckets *buckets, uint64_t hash, const void *key,
		   item_compare_fn *compare)
{
	void **found = buckets->roots ? tfind(key, root_of(buckets, hash), compare) : NULL;

	return found ? *found : NULL;
}

void *buckets_add(struct buckets *buckets, uint64_t hash, void *item, item_compare_fn *compare)
{
	if (!buckets->roots)
		buckets->roots = xcalloc(BUCKETS, sizeof(*buckets->roots));
	return *(void **)tsearch(item, root_of(buckets, hash), compare);
}

static void keep_item(void *item)
{
}

void buckets_clear(struct buckets *buckets)
{
	for (size_t i = 0; buckets->roots && i < BUCKETS; i++)
		if (buckets->roots[i])
			tdestroy(buckets->roots[i], keep_item);
	free(TAKE_PTR(buckets->roots));
}
