/* Takes back a change that nobody approved, and keeps it for 'cordon apply'. */
#pragma once

#include "vet/store.h"

/* Where the store cannot take a file, it stays beside its old name with this added. */
#define HOLD_BACK_SUFFIX ".held-back"

enum keeping {
	KEPT_IN_STORE,
	KEPT_BESIDE,
	KEPT_NOWHERE, /* it was a special file, or its call was refused and the store is closed */
};

struct held {
	char *path;
	struct strv lines;
	enum keeping keeping;
	bool is_skipped; /* the index has the new contents, and git now ignores the file */
	int error;	 /* why the new contents are still in place, or 0 */
};

/* Stores a change that was refused. directory is the session's below STORE_HELD, or NULL. */
struct held hold_back_refused(const char *directory, const struct store_record *record);
/* Puts the record's old contents back in the file. */
struct held hold_back_written(const char *directory, const struct vet_file *file,
			      const struct store_record *record);
/* Takes back all that the journal of a dead launcher lists, and removes the journal. */
int hold_back_journal(const char *journal, struct diag *diag);
void held_clear(struct held *held);
