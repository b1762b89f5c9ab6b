/*
 * A note that a launch reads whole and uses in place, where JSON would cost more than the note
 * saves.
 *
 * The file has a seal and an XXH3 sum, of 8 bytes each, and then the workspace's path and the
 * entries, each after its size. An entry is texts that end with a NUL and values as they lie in
 * memory, and starts with its name.
 */
#pragma once

#include "base/buf.h"

/* What is left to read. Past its end, every text is empty and every value is zero. */
struct packed {
	const char *at;
	const char *end;
};

struct packed_list VEC_OF(struct packed);

struct packed_note {
	char *bytes;
	struct packed body;
	struct packed unread; /* what follows the entry that was found last */
	uint64_t seal, sum;
};

/* The note that a directory has for a workspace. It is empty if it is missing or damaged. */
struct packed_note packed_note_read(const char *directory, const char *workspace);
/* Returns an empty entry for a name that is not there. It is fastest in the order of the note. */
struct packed packed_note_find(struct packed_note *note, const char *name);
/* If the file is still the old note, and that has these entries, only the seal is written. */
void packed_note_write(const char *directory, const char *workspace,
		       const struct packed_list *entries, uint64_t seal,
		       const struct packed_note *old);
void packed_note_clear(struct packed_note *note);

void packed_add_text(struct buf *body, const char *text);
/* Adds bytes after their size. */
void packed_add_part(struct buf *body, struct packed part);
#define packed_add(body, variable) buf_add(body, &(variable), sizeof(variable))

const char *packed_take_text(struct packed *packed);
struct packed packed_take_part(struct packed *packed);
#define packed_take(packed, variable) packed_take_bytes(packed, &(variable), sizeof(variable))

static inline struct packed packed_of(const struct buf *body)
{
	return body->count ? (struct packed){ body->at, body->at + body->count } :
			     (struct packed){ 0 };
}

static inline size_t packed_size(struct packed packed)
{
	return packed.at ? packed.end - packed.at : 0;
}

static inline void packed_take_bytes(struct packed *packed, void *ret, size_t size)
{
	if (packed_size(*packed) < size) {
		packed->at = packed->end;
		memset(ret, 0, size);
		return;
	}
	memcpy(ret, packed->at, size);
	packed->at += size;
}
