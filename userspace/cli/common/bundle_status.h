/* What "bundle status" reports, which install and the metrics share. */
#pragma once

#include "bundle/keyring.h"
#include "bundle/store.h"
#include "proto/reply.h"

/* The object that docs/reference/fleet.md describes. daemon is NULL if cordond did not answer. */
json_t *bundle_status_report(const struct bundle_store *store, const struct keyring *keyring,
			     const struct status *daemon);
void bundle_status_print(const json_t *report);
