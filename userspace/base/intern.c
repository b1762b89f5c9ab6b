#include "base/intern.h"

static uint32_t words_hash(const uint32_t *words, size_t length)
{
	uint64_t hash = length;

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ hash >> 29 ^ words[i]) * 0x9e3779b97f4a7c15ULL;
	return hash >> 32;
}

static void intern_grow(struct intern *intern)
{
	intern->bucket_count = intern->bucket_count ? intern->bucket_count * 4 : 256;
	free(intern->buckets);
	intern->buckets = xcalloc(intern->bucket_count, sizeof(*intern->buckets));
	for (size_t i = 0; i < intern->entries.count; i++) {
		size_t at = intern->entries.at[i].hash;

		while (intern->buckets[at & (intern->bucket_count - 1)])
			at++;
		intern->buckets[at & (intern->bucket_count - 1)] = i + 1;
	}
}

uint32_t intern_add(struct intern *intern, const uint32_t *words, size_t length)
{
	uint32_t hash = words_hash(words, length), *bucket;
	size_t bytes = length * sizeof(*words);

	if (2 * intern->entries.count >= intern->bucket_count)
		intern_grow(intern);
	for (size_t at = hash; *(bucket = &intern->buckets[at & (intern->bucket_count - 1)]);
	     at++) {
		const struct intern_entry *entry = &intern->entries.at[*bucket - 1];

		if (entry->hash == hash && entry->length == length &&
		    (!length || memcmp(intern->pool.at + entry->offset, words, bytes) == 0))
			return *bucket - 1;
	}

	vec_push(&intern->entries, (struct intern_entry){ intern->pool.count, length, hash });
	vec_reserve(&intern->pool, length);
	if (length)
		memcpy(intern->pool.at + intern->pool.count, words, bytes);
	intern->pool.count += length;
	*bucket = intern->entries.count;
	return *bucket - 1;
}

void intern_get(const struct intern *intern, uint32_t number, struct words *out)
{
	const struct intern_entry *entry = &intern->entries.at[number];

	out->count = 0;
	vec_reserve(out, entry->length);
	memcpy(out->at, intern->pool.at + entry->offset, entry->length * sizeof(*out->at));
	out->count = entry->length;
}

void intern_clear(struct intern *intern)
{
	vec_clear(&intern->pool);
	vec_clear(&intern->entries);
	free(intern->buckets);
	*intern = (struct intern){ 0 };
}

static int word_compare(const void *a, const void *b)
{
	uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;

	return (x > y) - (x < y);
}

bool words_have(const struct words *sorted, uint32_t word)
{
	return sorted->count &&
	       bsearch(&word, sorted->at, sorted->count, sizeof(word), word_compare);
}

void words_sort(struct words *words)
{
	size_t kept = 0;

	/* Most inputs are short and nearly sorted, where insertion beats qsort() by far. */
	if (words->count > 64)
		qsort(words->at, words->count, sizeof(*words->at), word_compare);
	for (size_t i = 0; i < words->count; i++) {
		uint32_t word = words->at[i];
		size_t at = kept;

		while (at && words->at[at - 1] > word)
			at--;
		if (at && words->at[at - 1] == word)
			continue;
		for (size_t j = kept++; j > at; j--)
			words->at[j] = words->at[j - 1];
		words->at[at] = word;
	}
	words->count = kept;
}

void words_clear(struct words *words)
{
	vec_clear(words);
}
