/* The commits that a repository's branches and the HEAD of each worktree point at. */
#pragma once

#include "config/workspace/packed.h"
#include "config/workspace/stamp.h"

#define COMMIT_ID_DIGITS 40

struct tip {
	char id[COMMIT_ID_DIGITS + 1];
	uint64_t changed; /* in nanoseconds, of the oldest file that names it */
};

struct digest {
	unsigned char bytes[16];
};

struct tips {
	VEC(struct tip) all; /* each once, sorted by id */
	struct digest digest;
	bool is_partial; /* git may find more, as behind a link or past a limit */
	/* The path and the stamp of each directory and file that was read, if all have one. */
	struct buf directories, files;
	bool is_stamped;
};

/* stamped is NULL, or the stamper for a git directory that is its own common one. */
void tips_read(const char *git, const char *common, const struct stamper *stamped,
	       struct tips *ret);
void tips_clear(struct tips *tips);
/* Whether all those stamps hold. git is the path from the stamper's directory. */
bool tips_stamps_hold(const struct stamper *stamper, const char *git, struct packed stamps);

struct digest digest_of(const void *bytes, size_t length);

static inline bool digest_equals(struct digest a, struct digest b)
{
	return memcmp(a.bytes, b.bytes, sizeof(a.bytes)) == 0;
}
