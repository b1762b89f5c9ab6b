/* The contents of a file, whether they are in the journal, in the store or in the file itself. */
#pragma once

#include "undo/store/tree.h"

struct extent {
	int fd;
	uint64_t offset;
	uint64_t size;
	/* On xfs, read() would wait for the lock of the waiting call. A mapping does not. */
	bool needs_mapping;
	bool is_borrowed;   /* The descriptor is not the extent's to close. */
	uint64_t *progress; /* Unless this is NULL, it counts the pieces that have been read. */
};

#define EXTENT_CLOSED ((struct extent){ .fd = -1 })

/* The version must keep contents. */
int extent_of_version(const struct undo_tree *tree, const struct version *version,
		      struct extent *ret);
/* The version's extended attributes. */
struct extent extent_of_attributes(const struct undo_tree *tree, const struct version *version);
/* Takes over a descriptor, or a negative errno. It fails for all but a regular file. */
int extent_of_file(int fd, struct extent *ret);
void extent_close(struct extent *extent);

/* Each of these fails with -ESTALE if the file has become shorter. */
int extent_read(const struct extent *extent, struct buf *out);
/* Fills an empty file, and leaves holes for zeroes. With 'syncs', it is on the disk afterwards. */
int extent_copy(const struct extent *extent, int fd, bool syncs);
bool extent_equal(const struct extent *a, const struct extent *b);

char *copy_name(uint64_t number) _allocates_;
