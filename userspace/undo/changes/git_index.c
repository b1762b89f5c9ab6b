#include "undo/changes/git_index.h"

#include <endian.h>

/* gitformat-index(5) has the layout. */
#define HEADER_BYTES 12
#define MODE_AT 24
#define OBJECT_AT 40
#define FLAG_EXTENDED 0x4000
#define NAME_MASK 0xfff
#define SHA1_BYTES 20
#define SHA256_BYTES 32
#define INDEX_MAX_BYTES (256U << 20)

bool path_is_git_index(const char *path)
{
	return streq(strrchr(path, '/'), "/index") && strstr(path, "/.git/");
}

static uint32_t number_at(const char *bytes)
{
	uint32_t number;

	memcpy(&number, bytes, sizeof(number));
	return be32toh(number);
}

/* Nothing in the file says how long an object's name is, so a wrong length has to fail. */
static uint64_t entries_digest(const struct buf *index, size_t object_bytes)
{
	uint32_t version = number_at(index->at + 4), count = number_at(index->at + 8);
	uint64_t digest = count;
	size_t at = HEADER_BYTES;

	for (; count; count--) {
		size_t start = at, name;
		uint32_t flags;

		at += OBJECT_AT + object_bytes + 2;
		if (at + 2 >= index->count)
			return 0;
		flags = number_at(index->at + at - 4) & 0xffff;
		at += flags & FLAG_EXTENDED ? 2 : 0;
		/* Version 4 first says, in seven bits a byte, how much of the last name to drop. */
		while (version == 4 && at < index->count && (index->at[at++] & 0x80))
			continue;
		name = strlen(index->at + at);
		if (version < 4 && MIN(name, NAME_MASK) != (flags & NAME_MASK))
			return 0;
		digest = undo_hash(index->at + start + MODE_AT, 4, digest);
		digest = undo_hash(index->at + start + OBJECT_AT, at + name - start - OBJECT_AT,
				   digest);
		at = version == 4 ? at + name + 1 : start + roundup(at + name + 1 - start, 8);
	}
	return at + object_bytes <= index->count ? digest | 1 : 0;
}

uint64_t git_index_digest(const struct extent *index)
{
	_cleanup_(buf_clear) struct buf bytes = { 0 };

	if (index->size < HEADER_BYTES || index->size > INDEX_MAX_BYTES ||
	    extent_read(index, &bytes) < 0 || !startswith(bytes.at, "DIRC"))
		return 0;
	return entries_digest(&bytes, SHA1_BYTES) ?: entries_digest(&bytes, SHA256_BYTES);
}
