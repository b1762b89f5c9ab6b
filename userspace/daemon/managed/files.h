/*
 * Follows the managed files, and keeps the last good text of each. A worker judges each new text,
 * because root parses no YAML.
 */
#pragma once

#include "daemon/daemon.h"
#include "proto/managed_files.h"

#define MANAGED_DIGEST_LENGTH 32

struct managed_file {
	struct daemon *daemon;
	size_t index;
	char *seen;	   /* the text that was read last */
	char *good;	   /* or NULL */
	json_t *facts;	   /* what the worker found in that */
	struct diag error; /* why the file on disk is not the good one */
	mode_t mode;
	uint64_t saving_since;
	struct job *check;
	char *checked;
	bool checks_copy;
	unsigned int retries;
	sd_event_source *watches[3];
};

struct managed_files {
	struct managed_file at[MANAGED_FILES];
	/* Of the good texts, or "" if there is none. */
	char digest[MANAGED_DIGEST_LENGTH + 1];
	sd_event_source *timer;
	uint64_t due; /* or 0 */
};

void managed_start(struct daemon *daemon);
/* Reads the files now, so that a launch that follows a change does not come before its event. */
void managed_refresh(struct daemon *daemon);
/* Whether it is known what the files say. daemon_advance_soon() follows when it is. */
bool managed_is_settled(const struct daemon *daemon);
/* Fails if a file is there and has never been good. */
int managed_check_usable(const struct daemon *daemon, struct diag *diag);
/* {name, serial, expires} of the bundle in force, or NULL. */
json_t *managed_bundle(const struct daemon *daemon);
/* For each file that is there: {file, in_force, monitor?, bundle?, error?}. */
json_t *managed_describe(const struct daemon *daemon);

static inline bool managed_file_is_broken(const struct managed_file *file)
{
	return file->error.message && !file->good;
}
