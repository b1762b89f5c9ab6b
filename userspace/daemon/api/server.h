/* The two sockets, and the connections to them. No client can make the daemon wait. */
#pragma once

#include "daemon/api/methods.h"

struct server {
	struct services services;

	sd_event_source *control; /* This source listens on the control socket. */
	VEC(struct client *) clients;
};

int server_start(struct server *server, struct diag *diag);
/*
 * Replies to every client that awaits this of the session. It takes the reply over. With NULL, each
 * gets the one that its call has prepared.
 */
void server_settle(struct server *server, const struct session *session, enum awaited awaits,
		   json_t *reply);
/* Adds a session's channel, if it has its own, to the reply for which its launcher waits. */
void server_pass_channel(struct server *server, const struct session *session);
/* Sends a request to its user's watchers, and to root's. A relay may await its end. */
void server_broadcast(struct server *server, const struct request *request);
