/* What "bundle status" reports, which install and the metrics share. */
#pragma once

#include "bundle/keyring.h"
#include "bundle/store.h"

/* The object that docs/fleet.md describes. daemon is cordond's reply to "status", or NULL. */
json_t *bundle_status_report(const struct bundle_store *store, const struct keyring *keyring,
			     const json_t *daemon);
void bundle_status_print(const json_t *report);
