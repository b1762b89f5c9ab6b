/*
 * Looks through a workspace for repositories and for watched files that lead to others.
 *
 * A launch must not cost more in a large tree. So it waits only for the top level, and the launcher
 * looks through the rest while the command runs.
 */
#pragma once

#include "vet/history.h"
#include "vet/leads.h"

struct survey_of_tree {
	struct strv left; /* directories */
	size_t entered;
};

void survey_begin(struct survey_of_tree *survey, struct history *history, struct leads *leads);
/* Looks at a few directories more. */
void survey_continue(struct survey_of_tree *survey, struct history *history, struct leads *leads);
/* Adds what a launch would add at its start. It enters no history. */
void survey_top(struct watchlist *watchlist, const struct workspace *workspace);
void survey_end(struct survey_of_tree *survey);
