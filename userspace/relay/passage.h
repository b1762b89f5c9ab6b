/*
 * Where a connection that passes untouched may go. The relay does not learn the address that the
 * client dialled, so it looks the name up again, and must judge the result as the kernel would.
 */
#pragma once

#include "relay/dial.h"
#include "relay/relay.h"

int passage_find_addresses(const struct connection *connection, const struct site *site,
			   struct addresses *out, struct diag *diag);
