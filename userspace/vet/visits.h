/*
 * When sessions have had each workspace. A repository that Cordon has not met before is the user's
 * only if it was made at another time, as a session can make one without git.
 *
 * A note has three times: the start of the first session, the end of the last one, and the start of
 * those that run now or were killed. A second line counts the sessions that have begun.
 */
#pragma once

#include "base/libc.h"

enum visited {
	VISITED_NOT,	    /* no session has been able to reach the directory */
	VISITED_SINCE_MADE, /* one may have changed what is in it */
	VISITED_WHILE_MADE, /* one may have made it */
};

/* In nanoseconds, or 0 for none. */
struct visit_times {
	uint64_t first, last, open;
};

struct session_visit {
	int fd; /* negative if there is no note */
	uint64_t number;
	struct visit_times before; /* as this session found them */
	/* visit_begin_end() sets these. */
	bool is_last;	/* no other session runs in the workspace */
	bool was_alone; /* none has since the one that ended at before.last */
};

struct session_visit visit_begin(const char *home, const char *workspace);
/* No other session of the workspace begins or ends between this and visit_end(). */
void visit_begin_end(struct session_visit *visit);
/* ended is from visits_now(), and counts only for the last session. */
void visit_end(struct session_visit *visit, uint64_t ended);
uint64_t visits_now(void);
/* The times of one workspace. Sessions that were killed count as having ended now. */
struct visit_times visits_read(const char *home, const char *workspace);
/* When the directory was made, or 0 if its filesystem does not tell. */
uint64_t visits_birth(const char *directory);
/* Judges the git directory of a work tree by the notes of all workspaces that hold either. */
enum visited visits_judge(const char *home, const char *tree, const char *git);
