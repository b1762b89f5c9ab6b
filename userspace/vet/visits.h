/*
 * When sessions have had each workspace. A repository that Cordon has not met before is the user's
 * only if it was made at another time, as a session can make one without git.
 *
 * A note has three times: the start of the first session, the end of the last one, and the start of
 * those that run now or were killed.
 */
#pragma once

enum visited {
	VISITED_NOT,	    /* no session has been able to reach the directory */
	VISITED_SINCE_MADE, /* one may have changed what is in it */
	VISITED_WHILE_MADE, /* one may have made it */
};

/* Returns a descriptor for visit_end(), or a negative number. */
int visit_begin(const char *home, const char *workspace);
void visit_end(int *fd);
/* Judges the git directory of a work tree by the notes of all workspaces that hold the tree. */
enum visited visits_judge(const char *home, const char *tree, const char *git);
