/* The files that cordon itself writes in the user's configuration directory. */
#pragma once

#include "base/buf.h"
#include "base/diag.h"
#include "base/strv.h"

#define STORE_POLICY "/policy.yaml"
#define STORE_AGENTS "/agents"
#define STORE_GRANTS "/grants.yaml"
#define STORE_TRUST "/trust.json"
/* Below the home directory: what vetting keeps. No session can read or write it. */
#define STORE_STATE "/.local/state/cordon"

struct store_lock {
	char *path; /* NULL unless it is held */
	int fd;
};

/* Where the user's configuration is looked for. New entries go to the first. */
void store_directories(const char *home, struct strv *out);
/* One of the files above, in the first directory. */
char *store_path(const char *home, const char *name) _allocates_;
/* Appends a file's contents. An absent file is empty. */
int store_read(const char *path, struct buf *out, struct diag *diag);
/* Makes the directory, and keeps other writers out of it. */
int store_lock(const char *directory, struct store_lock *ret, struct diag *diag);
void store_unlock(struct store_lock *lock);
/* Replaces a file, or what it links to, atomically and durably. The caller holds the lock. */
int store_replace(const char *path, const struct buf *text, struct diag *diag);
