/*
 * The file to which one session's entries are appended. docs/architecture.md has the format. An
 * entry that was cut short, as by a power cut, ends the journal.
 */
#pragma once

#include "base/buf.h"

#define UNDO_JOURNAL "journal"

/* Stored journals have these numbers, so a new kind goes last. tree.h says what each means. */
enum entry_kind {
	ENTRY_SESSION = 1,
	ENTRY_CHECKPOINT,
	ENTRY_FILE,
	ENTRY_ANCHOR,
	ENTRY_INODE,
	ENTRY_NAME,
	ENTRY_HOLDS,
	ENTRY_BEFORE,
	ENTRY_STATE,
	ENTRY_LEFT_OUT,
	ENTRY_OTHERS,
	ENTRY_LEFT,
	ENTRY_END,
	ENTRY_UNDONE,
	ENTRY_PRUNED,
};

/* The body follows, with zeroes up to a multiple of eight bytes. */
struct entry_head {
	uint32_t sum; /* of all that follows it in the entry */
	uint32_t length;
	uint32_t kind;
	uint32_t checkpoint;
	uint32_t subject;
	uint32_t other;
};

struct undo_journal {
	int directory;
	int fd;		    /* -1 until the file has been made */
	uint64_t length;    /* of what has been written */
	struct buf pending; /* Entries wait here for the next flush. */
};

#define UNDO_JOURNAL_CLOSED ((struct undo_journal){ -1, .fd = -1 })

/* The offset is that of the body in the file. Returns false if the entry makes no sense. */
typedef bool entry_fn(void *context, const struct entry_head *head, const char *body,
		      uint64_t offset);

/* Makes the file in the journal's directory. */
int undo_journal_create(struct undo_journal *journal);
/* Opens it, and reads its first 'limit' entries. Fails with -EPROTO for another version. */
int undo_journal_read(struct undo_journal *journal, size_t limit, entry_fn *take, void *context);

/* Returns the offset of the body. */
uint64_t undo_journal_add(struct undo_journal *journal, struct entry_head head, const void *body);
/* What cannot be written stays pending. */
int undo_journal_flush(struct undo_journal *journal);
/* Forgets the latest entry, whose body has this offset. It must still be pending. */
void undo_journal_retract(struct undo_journal *journal, uint64_t offset);
void undo_journal_close(struct undo_journal *journal);

/* The hash behind the sums. Stored names and digests use it too. */
uint64_t undo_hash(const void *bytes, size_t length, uint64_t seed);
