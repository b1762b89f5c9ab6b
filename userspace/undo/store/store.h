/*
 * The directories in which undo keeps its sessions, below the user's home. No session can read or
 * write them. A saver holds the lock of its directory, and an undo that of the journal.
 */
#pragma once

#include "config/resolve/undo_settings.h"
#include "undo/store/tree.h"

/* A client sends one of these bytes to the saver's socket, and gets one back. */
#define SAVER_SOCKET "saver.sock"
#define SAVER_FLUSH 'f' /* The journal has all that the session has done so far. */
#define SAVER_PAUSE 'p' /* The same, and the saver leaves it alone until the next byte. */

/* Notes which session is the latest in a workspace. */
void undo_store_note_latest(const char *home, const char *workspace, const char *id, bool has_undo);
/* Finds the latest session of the nearest workspace that holds the path. Fills diag on failure. */
int undo_store_find_latest(const char *home, const char *path, char **id, char **workspace,
			   struct diag *diag);
/* The id of the latest kept session that has this name or this workspace, or NULL. */
char *undo_store_search(const char *home, const char *name, const char *workspace);

/* Makes the directory and the file of a journal, and takes the saver's lock. */
int undo_store_create(const char *home, const char *id, struct undo_journal *journal);
/* Opens the directory alone. */
int undo_store_open(const char *home, const char *id, struct undo_journal *journal);
void undo_store_remove(const char *home, const char *id);
/* Removes sessions that are too old, and then the oldest until all fit. It spares those in use. */
void undo_store_prune(const char *home, const uint64_t limits[static UNDO_LIMITS]);

/* Makes a socket, and binds or connects it to the saver's name in this directory. */
int undo_store_socket(int directory, bool listens);
