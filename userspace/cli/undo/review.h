/* One session's changes, as cordon diff and cordon undo find and name them. */
#pragma once

#include "client/client.h"
#include "undo/changes/changes.h"

struct review {
	char *home;
	char *here; /* the current directory, which the session may have removed */
	char *id;
	struct undo_tree tree; /* It has no checkpoint if the session has changed nothing. */
	struct changes changes;
	struct strv paths;
	/* While an undo of a running session is under way, these two are open. */
	struct client_stream freezer;
	int saver;
	char *hint; /* what to say if there is no change, or NULL */
};

#define REVIEW_EMPTY ((struct review){ .tree = UNDO_TREE_EMPTY, .freezer.fd = -1, .saver = -1 })

/* Finds the session, by default the latest here, and takes the paths. */
int review_find(struct review *review, const char *session, char **paths, struct diag *diag);
/* Reads the journal. To write it, this first shuts out other undos, and stops the session. */
int review_read(struct review *review, bool writes, struct diag *diag);
/* Lists what differs from a checkpoint. */
int review_compare(struct review *review, uint32_t checkpoint, struct diag *diag);
/* Puts back the modes that were lent, and lets a session that was stopped go on. */
void review_release(struct review *review);
void review_clear(struct review *review);

/* Reads the value of an option. Returns 0 or EXIT_USAGE. */
int review_parse_checkpoint(const char *option, const char *value, uint32_t *ret);
bool review_selects(const struct review *review, const char *path);
/* The path from the workspace, or the whole path of what lies outside it. */
const char *review_name(const struct review *review, const char *path);
/* An object with the members that all of a change's JSON lines have. */
json_t *review_describe(const struct review *review, const struct change *change);
