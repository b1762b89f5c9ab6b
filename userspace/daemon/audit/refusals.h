/* From the ring buffer and the tallies to the log. Every refusal is recorded or counted as lost. */
#pragma once

#include "daemon/session/session.h"

/* Starts reading. Events that queued while no daemon ran come first. */
int audit_start(struct daemon *daemon, struct diag *diag);
/* Logs every event that is in the ring now. */
void audit_drain(struct daemon *daemon);
/* Logs the session's events. Returns false if one waits behind an event that is still being
 * written. */
bool audit_catch_up(struct hosted *hosted);
/* Logs all that the session has been refused so far. The next repeat is then sent in full. */
void audit_flush(struct hosted *hosted);
/* These return the record's seq. The first takes the members over. */
uint64_t audit_record(struct hosted *hosted, const char *event, json_t *members);
uint64_t audit_session_start(struct hosted *hosted);
/* A name was looked up, and was not sent upstream. */
void audit_lookup(struct hosted *hosted, const char *name);
/* For a session with no process left, after audit_catch_up(): logs its counts, and then its end. */
void audit_session_end(struct hosted *hosted);
/* Logs the counts that only this daemon can explain. */
void audit_stop(struct daemon *daemon);
/* Logs a refusal as the kernel reports one. */
void audit_event(struct hosted *hosted, const struct event *event, size_t size);
