/* A mount namespace, read from mountinfo alone so that a stalled filesystem cannot block it. */
#pragma once

#include "base/strv.h"

struct mount {
	int id;
	int parent_id;
	dev_t device;
	char *root;  /* the directory of the filesystem that is shown */
	char *point; /* where it is shown */
	char *type;
};

struct mounts VEC_OF(struct mount);

#define MOUNTS_SELF "/proc/self/mountinfo"

int mounts_load(const char *mountinfo, struct mounts *ret);
void mounts_clear(struct mounts *mounts);
/* The mount through which a path with no symbolic link in it is reached, or NULL. */
const struct mount *mounts_find(const struct mounts *mounts, const char *path);
/* Adds each path at which the mounts show a file, given its path from its filesystem's root. */
void mounts_names_inside(const struct mounts *mounts, dev_t device, const char *inside,
			 struct strv *names);
/* The same for a file given by one of those paths. It need not exist. */
void mounts_names(const struct mounts *mounts, const char *path, struct strv *names);
/* Whether every filesystem of this type ignores case. */
bool mount_ignores_case(const struct mount *mount);
