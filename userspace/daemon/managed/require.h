/*
 * The programs that run only inside a session. All processes outside share one envelope, and their
 * records come from daemon->outside, which is in no list of sessions.
 */
#pragma once

#include "daemon/daemon.h"

/* Makes daemon->outside, and takes over the tables that an earlier daemon left for it. */
void require_start(struct daemon *daemon);
/* Follows the managed files. */
void require_advance(struct daemon *daemon);
