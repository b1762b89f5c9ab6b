/* How the two sides of one change differ. */
#pragma once

#include "undo/changes/changes.h"

/* Sets the kind, once both sides are filled in. */
void change_classify(struct changes *changes, struct change *change);
/* Whether the file that was at the path is still there. */
bool change_stays_in_place(const struct change *change);

/* The contents of a regular file, or the target of a link, as they were or are. */
int change_open_old(struct changes *changes, const struct change *change, struct extent *ret);
int change_open_new(struct changes *changes, const struct change *change, struct extent *ret);
int change_read_old_attributes(struct changes *changes, const struct change *change,
			       struct buf *out);
