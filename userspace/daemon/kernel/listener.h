/* The daemon's unix sockets, which the kernel knows by their marks. */
#pragma once

#include "daemon/kernel/maps.h"

/* Replaces whatever has the path. Returns a descriptor that listens, or a negative errno. */
int listener_open(const struct maps *maps, const char *path, enum socket_role role);
