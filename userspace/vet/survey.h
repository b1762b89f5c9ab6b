/*
 * Looks through a workspace for repositories, for watched files that lead to others, and for links
 * that the caller asks about.
 *
 * A launch waits for that, but not every launch in a large tree can. So the survey of one leaves a
 * note of the directories in which it found something. While that note is recent, a launch waits
 * only for those and for the top level, and the rest follows while the command runs.
 */
#pragma once

#include "vet/history.h"
#include "vet/leads.h"

struct surveyed_tree {
	char *root;
	char *git;
	bool is_new;		       /* no session has had its repository */
	struct repository *repository; /* NULL unless the history has it by this tree */
};

/* Finds one of the workspace's git_trees by its root. */
struct tree_index {
	struct tree_slot {
		const struct git_tree *tree;
		bool is_added;
	} * slots;
	size_t size;
};

struct survey_of_tree {
	/* Globs that the caller sets, and the symbolic links that have such a name. */
	struct strv link_names;
	struct strv links;
	VEC(struct surveyed_tree) trees;

	struct tree_index known; /* the work trees that git names */
	struct strv directories; /* the shallowest first */
	size_t entered;
	bool is_noted;	    /* a recent note lets the launch go ahead */
	struct strv names;  /* globs for the files that may name scripts */
	size_t effort;	    /* in directory entries */
	struct strv places; /* the directories that have led somewhere new */
};

void survey_begin(struct survey_of_tree *survey, struct history *history, struct leads *leads);
/* Looks at the next few directories. */
void survey_continue(struct survey_of_tree *survey, struct history *history, struct leads *leads);
/* Adds what a launch would add at its start. It enters no history, and leaves no note. */
void survey_as_launch(struct survey_of_tree *survey, struct watchlist *watchlist,
		      const struct workspace *workspace);
void survey_end(struct survey_of_tree *survey);

static inline bool survey_is_done(const struct survey_of_tree *survey)
{
	return survey->entered == survey->directories.count;
}
