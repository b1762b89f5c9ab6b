/*
 * Reaches the user's files by real paths, and follows no symbolic link on the way. A session may
 * have taken the owner's rights off a directory. The opener lends them back until it is cleared.
 */
#pragma once

#include "base/strv.h"

struct opener {
	char *path; /* of the directory that is open, or NULL */
	int fd;
	bool only_looks; /* It changes no mode. */
	void *loans_by_path;
	VEC(struct loan *) loans;
};

/* Returns a descriptor that stays the opener's, and is valid until its next call. */
int opener_enter(struct opener *opener, const char *directory);
/* The same for the directory of a path, with these rights on it. It also gives the last name. */
int opener_enter_parent(struct opener *opener, const char *path, mode_t rights, const char **name);
void opener_leave(struct opener *opener);

/* Like lstat(), but with the mode that a directory will get back. */
int opener_stat(struct opener *opener, const char *path, struct stat *ret);
/* Opens a regular file or a directory. The flags have the access mode. */
int opener_open(struct opener *opener, const char *path, int flags);
int opener_list(struct opener *opener, const char *directory, struct strv *out);
/* Sets the mode of a directory, at the end if that would shut the opener out. */
int opener_set_mode(struct opener *opener, const char *directory, mode_t mode);
void opener_clear(struct opener *opener);

/* Opens one name, and for that moment gives its owner the right to, if 'lends' is set. */
int name_open(int directory, const char *name, int flags, bool lends);
char *path_join(const char *directory, const char *name) _allocates_;
