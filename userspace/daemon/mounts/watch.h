/* Keeps the kernel's picture of the host's mounts up to date. */
#pragma once

#include "daemon/daemon.h"

/* Publishes the mounts, and again whenever they change. */
int mount_watch_start(struct daemon *daemon, struct diag *diag);
/* Publishes them if their paths have changed, as they do unannounced when a parent is renamed. */
int mount_watch_refresh(struct daemon *daemon);
