/* What the managed files demand of one tree of sessions, as a worker resolved it. */
#pragma once

#include "base/diag.h"
#include "base/json.h"
#include "proto/managed_files.h"
#include "rules/layer.h"

struct mandate {
	/* For each file null, or {monitor, policy?, env_set?, limits?}. NULL if there is no file.
	 */
	json_t *json;
	struct {
		bool present;
		bool monitor;
		struct policy policy;
	} files[MANAGED_FILES];
};

/* json may be NULL. The caller clears ret, also on failure. */
int mandate_from_json(json_t *json, struct mandate *ret, struct diag *diag);
/* A member of a file that is enforced, or NULL. */
json_t *mandate_enforced(const struct mandate *mandate, size_t file, const char *key);
void mandate_add_layers(const struct mandate *mandate, struct layers *out);
void mandate_clear(struct mandate *mandate);
