/*
 * The installed bundle and what is known of it. cordond reads only bundle.yaml, so its rename is
 * the one step that installs. bundle.json names the incoming bundle before that step, and so fits
 * whichever bundle.yaml a crash leaves.
 */
#pragma once

#include "bundle/edition.h"
#include "model/managed.h"

enum install_result {
	RESULT_UNCHANGED,
	RESULT_INSTALLED,
	RESULT_FAILED,
	RESULT_COUNT,
};

struct attempt {
	uint64_t time; /* 0 if there was no attempt */
	char *source;
	enum install_result result;
	char *error;
	char *fix;
};
DECLARE_CODEC(attempt)
extern const char *const install_result_names[RESULT_COUNT];

struct bundle_store {
	const char *directory;
	struct edition installed;
	struct edition incoming; /* set if bundle_store_put() failed, perhaps after its rename */
	struct attempt attempt;
	uint64_t checked; /* when an attempt last succeeded, or 0 */
	bool intact; /* whether bundle.yaml is the installed edition; text then has its bytes */
	struct buf text;
};

/* Makes the directory and waits for other writers. Returns the lock's descriptor. */
int bundle_store_lock(const char *directory, struct diag *diag);
/* Needs no lock. Where bundle.json is lost, bundle.yaml gives the name and the serial. */
int bundle_store_load(const char *directory, struct bundle_store *ret, struct diag *diag);
/* Writers hold the lock. bundle_store_save() must follow each bundle_store_put(). */
int bundle_store_put(struct bundle_store *store, const struct edition *edition,
		     const struct buf *text, struct diag *diag);
int bundle_store_save(const struct bundle_store *store, struct diag *diag);
/* Returns whether there was a bundle, or a negative errno. */
int bundle_store_empty(const char *directory, struct diag *diag);
void bundle_store_clear(struct bundle_store *store);
