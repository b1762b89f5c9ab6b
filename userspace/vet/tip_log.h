/*
 * Who wrote which part of a repository's history. A log in the user's state lists each commit that
 * a branch pointed at when a session began or ended, after a letter for its origin. Its first line
 * is "cordon tips 1", then "open" while a session has the repository or else "shut", then a digest
 * of the tips that were last recorded.
 */
#pragma once

#include "vet/tips.h"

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
	struct digest name;
};

/*
 * Returns the time from which a session may have changed the repository and left no record of it,
 * or 0 if none has. updated is when the log was last written, or 0 for a new log. All times are in
 * nanoseconds.
 */
typedef uint64_t tip_log_doubt(const void *context, uint64_t updated);

/* A log follows its repository through a rename, where the filesystem tells when that was made. */
struct digest tip_log_name(const char *common);
/* Whether no session has had this repository yet. */
bool tip_log_is_absent(const char *home, const char *common);
/* Opens a log only to read it. Returns a descriptor or a negative errno. */
int tip_log_open_to_read(const char *home, struct digest name);
/*
 * Opens the log of the directories, and records the tips that are new. With no doubt to ask, they
 * all count as the session's.
 */
void tip_log_open(struct tip_log *log, const char *home, tip_log_doubt *doubt, const void *context);
/*
 * Records each new tip as the session's, and returns whether the log has them all. If not, the log
 * stays open. It fills zeroed tips as tips_read() does.
 */
bool tip_log_close(struct tip_log *log, const struct stamper *stamped, struct tips *tips);
void tip_log_clear(struct tip_log *log);
