/* Takes the session's connections, and gives each a thread. */
#pragma once

#include "relay/relay.h"

/* Returns when the link is closed. The threads may still be running then. */
void server_run(struct relay *relay, int listener, int link);
