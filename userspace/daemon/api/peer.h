/* Who is at the other end of a connection. Nothing here comes from a message. */
#pragma once

#include <sys/socket.h>

#include "daemon/cgroup/cgroup.h"
#include "daemon/kernel/maps.h"

struct peer {
	struct ucred credentials;
	struct socket_mark mark;
	bool is_privileged; /* It has used the control socket, from outside every session. */
};

int peer_identify(const struct maps *maps, int fd, bool is_control, struct peer *ret);
/* Returns a pidfd for a peer that may launch a session on a host with these mounts. */
int peer_open_launcher(const struct peer *peer, const struct mounts *host, struct diag *diag);
/* Returns a pidfd for a peer that is the launcher's child, and can never gain privilege. */
int peer_open_entrant(const struct peer *peer, pid_t launcher, struct diag *diag);
/* Whether the process is now among those of the session that has this cgroup. */
bool peer_is_in(const struct peer *peer, const struct cgroup_tree *tree, const char *cgroup);
