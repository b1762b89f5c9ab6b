/*
 * The audit log on disk (docs/audit-log.md): one file of JSON lines for each user, rotated by size.
 * What cannot be written waits in a bounded backlog. The caller ignores SIGXFSZ.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/diag.h"
#include "base/json.h"

struct logstore;

struct log_query {
	bool all_users;
	uid_t uid;
	uint64_t after;
	/* An id or a name. NULL for any, as for the next two. */
	const char *session;
	const char *within; /* the id of the session, or of one that encloses it */
	const char *event;
	uint64_t since_usec;
};

/* Creates the directory if need be, and mends files that end in a torn line. */
int logstore_open(const char *directory, size_t rotate_bytes, struct logstore **ret,
		  struct diag *diag);
/* Makes a last attempt to write the backlog. */
void logstore_free(struct logstore *store);
DEFINE_CLEANUP(struct logstore *, logstore_free)

/* Logs a record, which it does not change, after "v", "time" and "seq". Returns that seq. */
uint64_t logstore_append(struct logstore *store, uid_t uid, json_t *record);
/* The tap sees each appended record with those three, whether or not the disk had room for it. */
typedef void logstore_tap_fn(void *context, uid_t uid, json_t *record);
void logstore_set_tap(struct logstore *store, logstore_tap_fn *tap, void *context);
/* No later record has a lower one. */
uint64_t logstore_next_seq(const struct logstore *store);
/* Tries to write the backlog. Returns whether some remains. */
bool logstore_retry(struct logstore *store);
/* Whether every record is on disk or accounted for there. */
bool logstore_healthy(const struct logstore *store);

/* The reply to "log" (proto/wire.h). A batch may be empty although "more" is true. */
int logstore_query(struct logstore *store, const struct log_query *query, json_t **reply);
