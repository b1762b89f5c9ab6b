/*
 * Who wrote which part of a repository's history. A log in the user's state lists each commit that
 * a branch pointed at when a session began or ended, after a letter for its origin. Its first line
 * is "cordon tips 1", then "open" while a session has the repository or else "shut", then a digest
 * of the tips that were last recorded.
 */
#pragma once

#include "base/libc.h"

#define COMMIT_ID_DIGITS 40
#define TIP_LOG_MAX_BYTES (16U << 20)

enum tip_origin {
	TIP_FOUNDING = 'f', /* it was there before any session, as were its ancestors */
	TIP_USER = 'u',	    /* it came while no session ran */
	TIP_SESSION = 's',
};

struct tip_log {
	int fd; /* -1 if there is none. A running session holds a shared lock. */
	char *git;
	char *common;
};

/* Whether no session has had this repository yet. */
bool tip_log_is_absent(const char *home, const char *common);
/* If is_made, all tips count as the session's. The caller always closes the log. */
struct tip_log tip_log_open(const char *home, const char *git, const char *common,
			    const struct timespec *since, bool is_made);
/* Records each new tip as the session's. */
void tip_log_close(struct tip_log *log);
