/* Keeps each outermost session's managed layers in step with the managed files. */
#pragma once

#include "daemon/managed/files.h"
#include "proto/managed_policy.h"

#define NOT_YET UINT64_MAX

struct hosted;

struct governance {
	/* A nested session has its outermost one's. */
	struct mandate latest;
	struct mandate previous;		/* for the refusals that are still in the ring */
	char digest[MANAGED_DIGEST_LENGTH + 1]; /* of the files that the latest came from */
	struct job *job;
	char job_digest[MANAGED_DIGEST_LENGTH + 1];

	uint64_t since; /* the boot time at which the kernel got the latest, or NOT_YET */
};

/* Starts whatever work the files' state calls for. It may end or abandon sessions. */
void governance_advance(struct daemon *daemon);
/* Whether a new session has the layers that the files demand now. */
bool governance_is_current(const struct hosted *hosted);
/* Makes this the latest. A file that has no good text leaves its part as it was. */
int governance_replace(struct hosted *hosted, json_t *json, const char *digest, struct diag *diag);
/* The managed layer of this number at a boot time. It owns nothing. Returns false for none. */
bool governance_layer(const struct hosted *hosted, size_t number, uint64_t time, struct layer *ret);
json_t *governance_save(const struct hosted *hosted);
int governance_load(struct hosted *hosted, const json_t *saved);
void governance_clear(struct hosted *hosted);
