/*
 * Who wrote which part of a repository's history. A log in the user's state lists each commit that
 * a branch has pointed at when a session began or ended, once, after a letter that says whose it
 * is.
 *
 * Its first line is "cordon tips 1", whether a session is "open" on the repository or it is "shut",
 * and a digest of the tips that were last entered.
 */
#pragma once

#include "vet/refs.h"

#define TIP_LOG_MAX_BYTES (16U << 20)

enum tip_origin {
	TIP_FOUNDING =
		'f',	/* it was there before any session, and so was all that it descends from */
	TIP_USER = 'u', /* it came while no session ran */
	TIP_SESSION = 's',
};

struct tip_log {
	int fd; /* -1 if there is none. A running session holds a shared lock. */
	char *git;
	char *common;
};

/* Whether no session has had this repository yet. */
bool tip_log_is_absent(const char *home, const char *common);
/* A repository that the session has made has no founding tips. The caller closes ret in any case.
 */
void tip_log_open(const char *home, const char *git, const char *common,
		  const struct timespec *since, bool is_made, struct tip_log *ret);
/* Enters what the session has written. */
void tip_log_close(struct tip_log *log);
