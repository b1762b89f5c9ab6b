/* Tells in which cgroup the other end of a connection on this machine was made. */
#pragma once

#include "base/diag.h"

/*
 * Checks that a client is in the session with this cgroup, or in one nested in it, and gives its
 * cgroup's id. Without a message in diag, the client has just gone away.
 */
int peer_check_client(int socket, const char *cgroup, uint64_t *ret, struct diag *diag);
/* The id of the session that has a client's cgroup, or NULL. The caller frees it. */
char *peer_find_session(const char *cgroup, uint64_t id);
/* Checks that a server is in no session at all. A session can listen on any free port. */
int peer_check_server(int socket, const char *cgroup, struct diag *diag);
