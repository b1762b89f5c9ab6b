/* The audit log: each record goes to its user's file and to the journal, and is counted. */
#pragma once

#include "daemon/log/store.h"
#include "daemon/loop/loop.h"
#include "model/counters.h"

struct user_counters {
	uid_t uid;
	struct counters counters;
};

struct log {
	struct log_store *store;
	struct journal *journal;
	const struct bundle_id *bundle; /* The journal's entries name this bundle. */
	sd_event_source *on_growth;	/* This is enabled after each record, unless it is NULL. */

	uint64_t opened;
	VEC(struct user_counters) users;
	struct timer store_retry;
	struct timer journal_retry;
};

int log_open(struct log *log, const char *directory, const char *journal_socket, struct diag *diag);
/* Returns the record's seq. */
uint64_t log_write(struct log *log, const struct record *record);
/* The totals since the log was opened: those of one user, or everyone's for root. */
struct counters log_counters(struct log *log, uid_t uid);
void log_close(struct log *log);
