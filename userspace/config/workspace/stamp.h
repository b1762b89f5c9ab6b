/*
 * Tells with one call that a file, or the list of a directory's entries, is as it was.
 *
 * A stamp is the inode and the time of its last change, which no user can set. On some filesystems
 * a write through a mapping leaves that time alone. So a stamp is proof against a session only for
 * a directory, and for a watched file, which vetting replaces before a session writes it.
 */
#pragma once

#include "base/cleanup.h"

/* A zeroed one vouches for nothing. */
struct stamp {
	uint64_t inode;
	uint64_t changed; /* in nanoseconds */
};

/* Takes stamps on the filesystem of one directory. */
struct stamper {
	int fd; /* -1 unless that filesystem has times that can be relied on */
	dev_t device;
	uint64_t opened;
};

struct stamper stamper_open(const char *directory);
void stamper_close(struct stamper *stamper);

/* The path starts at the stamper's directory. Either part may be "". A link gets no stamp. */
struct stamp stamp_take(const struct stamper *stamper, const char *directory, const char *name);
/* It vouches for all that has been read from the file since stamper_open(). */
struct stamp stamp_of(const struct stamper *stamper, int fd);

static inline bool stamp_equals(struct stamp a, struct stamp b)
{
	return a.changed && a.changed == b.changed && a.inode == b.inode;
}
