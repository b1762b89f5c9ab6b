/*
 * The installed bundle and what is known of it. cordond reads only bundle.yaml, so its rename is
 * the one step that installs. bundle.json names the incoming bundle before that step, and so fits
 * whichever bundle.yaml a crash leaves.
 */
#pragma once

#include "base/buf.h"
#include "base/diag.h"
#include "base/json.h"
#include "model/managed.h"

/* Its members are as docs/reference/fleet.md gives those of "bundle status --json". Each may be
 * NULL. */
struct bundle_store {
	const char *directory;
	json_t *installed; /* name, serial, expires, sha256, key, comment, source, installed */
	json_t *attempt;   /* time, source, result, error, fix */
	json_t *checked;
	json_t *incoming; /* after a bundle_store_put() that failed, perhaps after its rename */
	/* Whether bundle.yaml is what "installed" describes, and if so its bytes. */
	bool intact;
	struct buf text;
};

/* Makes the directory and waits for other writers. Returns the lock's descriptor. */
int bundle_store_lock(const char *directory, struct diag *diag);
/* Needs no lock. Where bundle.json is lost, bundle.yaml gives the name and the serial. */
int bundle_store_load(const char *directory, struct bundle_store *ret, struct diag *diag);
/* These need the lock. The first replaces the bundle, and is followed by the second. */
int bundle_store_put(struct bundle_store *store, json_t *description, const struct buf *text,
		     struct diag *diag);
int bundle_store_save(const struct bundle_store *store, struct diag *diag);
/* Returns whether there was a bundle, or a negative errno. */
int bundle_store_empty(const char *directory, struct diag *diag);
void bundle_store_clear(struct bundle_store *store);
