/* Puts a file, as it is now, into the store. The saver and undo itself both use this. */
#pragma once

#include "shared/channel.h"
#include "undo/store/tree.h"

/* Smaller contents go into the journal, where they cost no file of their own. */
#define KEEP_INLINE_BYTES (256U << 10)

enum keep_need {
	NEEDS_ATTRIBUTES,
	NEEDS_SMALL_CONTENTS, /* The file only moves, so undo can take large contents from it. */
	NEEDS_CONTENTS,
	NEEDS_LAST_CONTENTS, /* The file loses this name, so a hard link may do. */
};

struct keep_order {
	struct undo_file *file;
	uint32_t checkpoint;
	int directory;
	const char *name;
	enum keep_need need;
	mode_t mode; /* Unless this is 0, it stands in for the mode that the file has. */
	/* These two are 0 if there is no limit. The second is on the store as a whole. */
	uint64_t max_file;
	uint64_t max_store;
	/* If a call waits, these are its channel and what its notice says about the file. */
	struct channel *channel;
	const struct notice_facts *facts;
};

/* Whether the file is new, or is kept as well as the order needs. */
bool keep_is_done(const struct keep_order *order);
/*
 * Flushes the journal. Fails with -ESTALE if the name has another file, with -EFBIG or -EDQUOT for
 * the two limits, with -ENOSPC, with -ENOKEY if the file cannot be read, or with another errno.
 */
int keep_file(struct undo_tree *tree, const struct keep_order *order);
/* Turns hard links to a file into copies, if the file lives on or 'always' is set. */
int keep_unshare(struct undo_tree *tree, const struct undo_file *file, bool always,
		 struct channel *channel);

struct file_state file_state_of(const struct stat *st);
bool file_has_writer(int fd);
