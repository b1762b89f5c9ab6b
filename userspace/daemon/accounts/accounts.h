/*
 * Tells sessions the names of users and groups that are in no local file. The sockets of nscd,
 * nslcd and SSSD stay closed, since they also resolve host names and take any text to a server.
 *
 * libnss_systemd asks every socket in /run/systemd/userdb, so one there serves each program without
 * a module or a variable of Cordon's. The kernel refuses it to processes outside all sessions.
 */
#pragma once

#include "daemon/session/session.h"

struct accounts {
	struct sessions *sessions;

	VEC(struct account_client *) clients;
	VEC(struct session_accounts *) served; /* A session gets here with its first question. */
};

/* Does nothing on a machine without systemd. */
void accounts_start(struct accounts *accounts);
void accounts_forget(struct accounts *accounts, const struct session *session);
