/* The two sockets, and the connections to them. No client can make the daemon wait. */
#pragma once

#include "daemon/session/session.h"

struct client {
	struct daemon *daemon;
	struct peer peer;
	bool privileged; /* on the control socket, from outside every session */
	sd_event_source *io;
	sd_event_source *deadline;
	struct buf in;
	struct buf out;
	size_t sent;
	bool watching;
	bool last; /* close once the reply is out */

	/* What a request that has no reply yet is waiting for. */
	const void *awaited; /* a session, or its layering */
	json_t *deferred;    /* the reply, unless the wait brings another */
	bool awaits_log;
	struct request request;
};

int server_start(struct daemon *daemon, struct diag *diag);
/* Gives a reply to every client that awaits this, or with NULL the one that was deferred. */
void server_settle(struct daemon *daemon, const void *awaited, json_t *reply);
/* Sends a request to its user's watchers, and to root's. */
void server_broadcast(struct daemon *daemon, uid_t uid, const json_t *request);
bool server_has_approver(const struct daemon *daemon, uid_t uid);
