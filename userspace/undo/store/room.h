/*
 * Holds a session's store within its limit. Output that is rebuilt at each prompt must not use up
 * the room for the user's files, so the oldest copies of what the session itself wrote are pruned.
 */
#pragma once

#include "undo/store/tree.h"

/* Makes room for so many bytes. Fails with -EDQUOT, and prunes nothing, if that is impossible. */
int room_make(struct undo_tree *tree, uint64_t bytes, uint64_t limit, uint32_t checkpoint);
