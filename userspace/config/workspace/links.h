/* Turns a glob into patterns for real paths, which are all that the kernel sees. */
#pragma once

#include "config/patterns/glob.h"
#include "config/workspace/trail.h"
#include "config/workspace/workspace.h"
#include "rules/policy.h"

struct links {
	const struct workspace *workspace;
	/* The symbolic links at the workspace's root. */
	struct strv at_root;
	/* The write allows and grants, and the write default: where a session can plant a link. */
	struct policy writable;
	/* Sessions of other policies may have planted links elsewhere too. */
	bool suspect_all;
	/* A deny fails if the user has taken away their own right to look for its links. */
	bool refuse_hidden;
	/* The links that were judged already, as two tsearch() trees of paths. */
	void *plantable, *safe;
	struct trail_memo memo;
};

/* The caller clears links, also on failure. */
int links_init(struct links *links, const struct workspace *workspace, struct diag *diag);
void links_clear(struct links *links);

/*
 * For a glob that takes access away: every link on the way, and the final target. A link that
 * lies in one of the holes, which are the rule's except patterns, is not followed.
 */
int links_add_closing(struct links *links, const struct glob *glob, const struct strv *holes,
		      struct strv *patterns, struct diag *diag);
/*
 * For a glob that gives access. It stops at the first link that a session could have planted, and
 * then describes that link in note.
 */
int links_add_opening(struct links *links, const struct glob *glob, struct strv *patterns,
		      struct diag *note, struct diag *diag);
/* Whether those two would add just this text, which glob_is_normal() has accepted and measured. */
bool links_cannot_affect(struct links *links, const char *text, size_t prefix_length);

/* Whether a session could have made what is at a path, which has no link before its last name. */
bool links_could_be_planted(const struct links *links, const char *link);
/* Whether earlier sessions could write the place, whatever this policy says. */
bool links_place_is_shared(const struct workspace *workspace, const char *link);
