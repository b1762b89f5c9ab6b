/*
 * The repositories of a session, whose tips it puts on record (vet/tip_log.h).
 *
 * It opens the log of each at its start, and closes it at its end. The log of a submodule stays
 * shut while stamps show that its tips are those on record. So a shut log does not prove that no
 * session has had the repository: that takes the notes of each workspace that holds it.
 *
 * A session in a linked worktree or in a submodule can also write a git directory outside its
 * workspace, with every repository in that. So that directory gets the notes of a workspace too.
 */
#pragma once

#include "config/workspace/workspace.h"
#include "vet/repository_note.h"
#include "vet/tip_log.h"
#include "vet/visits.h"

/* What a session writes in a further one is distrusted when its log is next opened. */
#define REPOSITORIES_MAX 256

struct repository {
	char *tree; /* NULL if it is unknown */
	struct tip_log log;
	struct stamp git_stamp, file_stamp;
	/* A sum of names that its index is known not to have, or 0. It is for secrets/tracked.h. */
	uint64_t index_lacks;
	struct packed noted; /* its entry in the note, if its log has stayed shut */
};

struct repositories {
	const char *home; /* NULL if no history is to be trusted */
	const char *root;
	const char *outer; /* the workspace's git directory if that lies outside it, or NULL */
	VEC(struct repository *) all;
	struct packed_note note;
	/* The submodules that can have stamps lie in this directory. */
	char *modules;
	struct stamper stamper;
	bool is_visiting;
	struct session_visit visit, outer_visit;
};

/* Zeroed repositories work too, and record nothing. */
void repositories_begin(struct repositories *repositories, const struct workspace *workspace);
/* Adds the work trees of the last session's repositories, but for those of its submodules. */
void repositories_list_noted(const struct repositories *repositories, struct strv *out);
/* Adds a submodule that is as the last session left it, and otherwise returns NULL. */
struct repository *repositories_add_unchanged(struct repositories *repositories,
					      const struct git_tree *tree);
/*
 * Opens the log of a repository, unless there are too many or it has that already. is_made says
 * that a session may have made the repository. The tree may be NULL.
 */
struct repository *repositories_add(struct repositories *repositories, const char *tree,
				    const char *git, const char *common, bool is_made);
/* Must be called before the session can write. */
void repositories_begin_visit(struct repositories *repositories);
/* Must be called only once the session has ended. is_idle says that it changed no file at all. */
void repositories_end(struct repositories *repositories, bool is_idle);

static inline bool repositories_have_room(const struct repositories *repositories)
{
	return repositories->home && repositories->all.count < REPOSITORIES_MAX;
}
