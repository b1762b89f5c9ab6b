/*
 * Follows the managed files, and keeps the last good text of each. A worker judges each new text,
 * because root parses no YAML.
 */
#pragma once

#include "daemon/session/session.h"

struct managed_file {
	struct managed_files *files;
	size_t index;
	char *seen;		    /* This text was read last. */
	char *good;		    /* It is NULL if no text is in force. */
	struct managed_facts facts; /* The worker found these in the good text. */
	struct diag error;	    /* This is why the file on disk is not the good one. */
	mode_t mode;
	uint64_t saving_since;
	struct job *check;
	char *checked;
	bool checks_copy;
	unsigned int retries;
	sd_event_source *watches[3];
};

struct managed_files {
	struct sessions *sessions;

	struct managed_file at[MANAGED_FILES];
	char digest[MANAGED_DIGEST_LENGTH + 1]; /* It names the good texts, and is "" for none. */
	struct timer timer;
	VEC(struct kept_worker *) kept_workers; /* Each user has one at most. */
};

void managed_files_start(struct managed_files *files);
/* Reads the files now, so that a launch that follows a change does not come before its event. */
void managed_files_refresh(struct managed_files *files);
/* Whether it is known what the files say. loop_advance_soon() follows once it is. */
bool managed_files_are_settled(const struct managed_files *files);
/* Fails if a file is there and has never been good. */
int managed_files_check(const struct managed_files *files, struct diag *diag);
/* Has a worker resolve the good texts. This fills in the texts, the command and the input. */
struct job *managed_files_resolve(const struct managed_files *files, struct managed_job job,
				  struct job_order order);

/* The caller clears the result with managed_status_codec. */
struct managed_status managed_file_status(const struct managed_file *file);

static inline bool managed_file_is_broken(const struct managed_file *file)
{
	return file->error.message && !file->good;
}
