/*
 * Finds out what a connection is for, and serves it. The kernel has judged each name that arrives
 * here in the clear, so the relay connects to nothing that it has not read in one of those places.
 */
#pragma once

#include "relay/relay.h"

/* Returns when the connection has ended. The caller frees its client. */
void connection_serve(struct connection *connection);
