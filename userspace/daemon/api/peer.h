/* Who is at the other end of a connection. Nothing here comes from a message. */
#pragma once

#include <sys/socket.h>

#include "daemon/daemon.h"

struct peer {
	struct ucred credentials;
	struct socket_mark mark;
};

int peer_identify(const struct daemon *daemon, int fd, struct peer *ret);
/* Returns a pidfd for a peer that may launch a session. */
int peer_open_launcher(const struct daemon *daemon, const struct peer *peer, struct diag *diag);
/* Returns a pidfd for a peer that is the launcher's child, and can never gain privilege. */
int peer_open_entrant(const struct peer *peer, pid_t launcher, struct diag *diag);
/* Whether the process is now among those of the session that has this cgroup. */
bool peer_is_in(const struct daemon *daemon, const struct peer *peer, const char *cgroup);
bool pidfd_is_alive(int pidfd);
