/* trust.json: for each workspace, the exact files of the project's policy that the user trusts. */
#pragma once

#include "base/buf.h"
#include "base/diag.h"
#include "base/json.h"

struct trust {
	char *workspace;
	/* In the order of loading, so .cordon.yaml is first. Each path has its SHA-256 in hex. */
	struct strv paths;
	struct strv digests;
};

struct trusts VEC_OF(struct trust);

void trust_add_file(struct trust *trust, const char *path, const struct buf *text);
/* Whether whole starts with the files of part. */
bool trust_starts_with(const struct trust *whole, const struct trust *part);
json_t *trust_to_json(const struct trust *trust);
void trust_clear(struct trust *trust);

/* The caller clears ret, also on failure. */
int trusts_load(const char *home, struct trusts *ret, struct diag *diag);
/* The workspace's entry, or NULL. */
const struct trust *trusts_find(const struct trusts *trusts, const char *workspace);
/*
 * Replaces the workspace's entry, or with no files removes it. Returns whether there was one. A
 * file that does not parse is left alone.
 */
int trusts_update(const char *home, const struct trust *trust, struct diag *diag);
void trusts_clear(struct trusts *trusts);
