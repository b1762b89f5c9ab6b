/*
 * The service that starts cordon-relay at the first connection. It keeps the listener whatever
 * becomes of the relay, so that nobody else can take the port.
 */
#pragma once

#include "cli/run/loop.h"
#include "cli/run/relay/prepare.h"

struct run_relay {
	/* It watches the listener, or while the relay runs, the link. */
	struct run_service service;
	struct relay_plan plan;
	pid_t process; /* or 0 */
	char *failure; /* Once this is set, each connection is refused with it. */
};

/* The command has been started, with its own copy of the environment. */
void run_relay_serve(struct run_relay *relay, struct run_loop *loop, const struct opened *session);
/* Ends the relay, if it runs. Its last records are logged only if the session is still open. */
void run_relay_end(struct run_relay *relay);
void run_relay_clear(struct run_relay *relay);
