/* The 'undo' key of a policy, as it was written. */
#pragma once

#include "config/parse/vet_section.h"

enum undo_list {
	UNDO_EXCLUDE,
	UNDO_KEEP,
	UNDO_MARKERS,
	UNDO_LISTS,
};

enum undo_limit {
	UNDO_MAX_FILE,
	UNDO_MAX_SESSION,
	UNDO_MAX_TOTAL,
	UNDO_MAX_AGE, /* This one is in microseconds, and the others in bytes. */
	UNDO_LIMITS,
};

struct undo_section {
	const struct node *key; /* NULL if the file has none */
	bool sets_enabled;
	bool enabled;
	struct texts lists[UNDO_LISTS];
	uint64_t limits[UNDO_LIMITS]; /* 0 if it is not set */
};

int undo_section_read(const struct node *key, struct undo_section *ret, struct diag *diag);
