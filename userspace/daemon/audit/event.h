/* Turns an event of the kernel into an "access" record (docs/reference/audit-log.md). */
#pragma once

#include "daemon/audit/target.h"
#include "model/record.h"

/*
 * The layer is the one that the event names. Returns false, and sets nothing, for an event that is
 * malformed. Otherwise the caller clears both results.
 */
bool event_describe(const struct event *event, size_t size, const struct layer *layer,
		    struct naming naming, struct access_record *ret, struct target *target);
