/* Taking back a change that nobody approved, so that nothing is lost and 'cordon apply' can make
 * it. */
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

/* For a change that never took place. The directory is the session's below STORE_HELD, or NULL. */
void hold_back_refused(const char *directory, const struct store_record *record, struct held *ret);
/* Puts the record's old contents back in the file. */
void hold_back_written(const char *directory, const struct vet_file *file,
		       const struct store_record *record, struct held *ret);
/* Takes back all that the journal of a dead launcher lists, and removes the journal. */
int hold_back_journal(const char *journal, struct diag *diag);
void held_clear(struct held *held);
