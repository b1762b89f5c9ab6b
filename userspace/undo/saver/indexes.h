/*
 * Tells whether someone else has staged something in a repository, or has only had git rewrite its
 * index. Git replaces that file by a rename, so a descriptor keeps the session's last version.
 */
#pragma once

#include "undo/store/opener.h"
#include "undo/store/tree.h"

struct own_index {
	struct undo_name *name;
	int fd;
};

struct indexes VEC_OF(struct own_index);

bool name_is_git_index(const struct undo_name *name);
/* Holds the file that the name is expected to have. It may still be at 'source', unless that is
 * NULL. */
void indexes_hold(struct indexes *indexes, struct opener *opener, struct undo_name *name,
		  const char *source);
/* If another file has the name now, the tree gets that. With NULL this is done for every name. */
void indexes_check(struct indexes *indexes, struct undo_tree *tree, struct opener *opener,
		   const struct undo_name *name);
void indexes_clear(struct indexes *indexes);
