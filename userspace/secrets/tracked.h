/*
 * A rule with 'when: not-own' spares the files that git tracks, as git has their contents anyway.
 *
 * A session can put any name in the index. So a file is spared if it equals what the index has, or
 * if it is known to be the user's to track: it was in the index before any session, or it has been
 * seen unchanged with contents from the user's own history. A note in the user's state lists those.
 */
#pragma once

#include "config/resolve/plan.h"
#include "vet/survey.h"

/* Looks at each work tree that the survey has found. With no history, it changes no note. */
void tracked_spare(struct plan *plan, const struct survey_of_tree *survey, struct history *history);
/* For a nested session: spares what the enclosing one does. */
void tracked_inherit(struct plan *plan, const struct policy *parent);
