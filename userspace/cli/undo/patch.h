/* One change as a part of a patch, in git's format. */
#pragma once

#include "patch/job.h"
#include "undo/changes/changes.h"

/* libgit2 has both sides in memory, and a binary patch besides. */
#define PATCH_MAX_BYTES (256U << 20)

struct patcher {
	struct changes *changes;
	FILE *out;
	bool is_for_terminal; /* It is then for reading: escaped, and without binary patches. */
	bool has_colour;
	int link; /* to the helper, or 0 until that has been started */
	pid_t helper;
};

/* Fails with -ENODATA if a patch cannot describe the change, and with -EFBIG if it is too large. */
int patcher_count(struct patcher *patcher, const struct change *change, struct patch_result *ret,
		  struct diag *diag);
int patcher_print(struct patcher *patcher, const struct change *change, const char *name,
		  struct diag *diag);
void patcher_clear(struct patcher *patcher);
