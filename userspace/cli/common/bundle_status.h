/* What "cordon bundle" reports. daemon is NULL wherever cordond did not answer. */
#pragma once

#include "bundle/keyring.h"
#include "bundle/store.h"
#include "proto/reply.h"

/* The bundle that cordond applies, or NULL. */
const struct bundle_id *bundle_status_in_force(const struct status *daemon);
bool bundle_status_is_applied(const struct edition *installed, const struct status *daemon);
/* Prints the object that docs/reference/fleet.md describes. */
void bundle_status_print_json(const struct bundle_store *store, const struct keyring *keyring,
			      const struct status *daemon);
void bundle_status_print(const struct bundle_store *store, const struct keyring *keyring,
			 const struct status *daemon);
