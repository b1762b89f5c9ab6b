/* What the parts of the audit store share. */
#pragma once

#include "base/buf.h"
#include "base/timestamp.h"
#include "daemon/log/store.h"

/* UID.jsonl is generation 0, and UID.jsonl.1 and up are ever older. */
#define LOG_GENERATIONS 5
#define LOG_MAX_LINE (256U << 10)

/* Every line starts with LINE_START, a timestamp, LINE_SEQ and a number. */
#define LINE_START "{\"v\":1,\"time\":\""
#define LINE_SEQ "\",\"seq\":"

struct user_log {
	uid_t uid;
	uint64_t last_seq;
	json_int_t refusals; /* This daemon has logged so many. */
	/* The backlog has whole lines, which are all newer than those in the files. */
	struct buf backlog;
	/* This has a "lost" record for each session whose refusals did not fit the backlog. */
	json_t *lost;
	/* Unless this is -1, the file is cut back to this length before the next write. */
	off_t torn_at;
};

/* No file stays open, so the number of users costs no descriptors. */
struct log_store {
	char *path;
	int directory;
	size_t rotate_bytes;
	uint64_t seq;
	VEC(struct user_log) users;
};

/* The seq with which a line starts, or 0. */
uint64_t log_store_line_seq(const char *line, size_t length);

/* Returns a descriptor or a negative errno. */
int log_store_file_open(const struct log_store *store, uid_t uid, int generation, int flags);
/* Whether this is the name of a log file, and whose. */
bool log_store_file_owner(const char *name, uid_t *ret);
/* Appends the whole line or none of it, rotating first if it would not fit. */
int log_store_file_append(const struct log_store *store, struct user_log *user, const char *line,
			  size_t length);
/* Sets last_seq from the files, and cuts off what follows the last whole record. */
int log_store_file_recover(const struct log_store *store, struct user_log *user);
