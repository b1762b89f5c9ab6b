/* Does what one notice of the kernel asks for: notes the change, and keeps what it would lose. */
#pragma once

#include "undo/saver/indexes.h"
#include "undo/saver/places.h"
#include "undo/store/opener.h"

struct notices {
	struct places places;
	struct channel *channel;
	/* Makes the journal's file, if there is none yet. Returns 0 or a negative errno. */
	int (*open_store)(void *context);
	void *context;

	struct opener opener;
	struct indexes indexes;
	VEC(struct undo_file *) written; /* These may still be open for writing. */
	uint64_t retried_call;
	unsigned int retries;
	bool has_kept; /* Some contents have been kept since this was reset. */
};

/* 'target' is NULL unless the notice is of a move or a link. The journal is not flushed. */
enum saver_reply notices_take(struct notices *notices, const struct notice *notice,
			      const struct notice *target);
/* Keeps, for a checkpoint that has just begun, each file that the session has open for writing. */
void notices_keep_open_files(struct notices *notices);
void notices_clear(struct notices *notices);

enum saver_reply saver_reply_of(int error);
