/* A child that outlives the daemon by a moment, so that a crash leaves no thread frozen. */
#pragma once

#include "daemon/daemon.h"

/* Starts it, unless it runs already. */
void janitor_ensure(struct daemon *daemon);
/* Its one job: no call of any session waits any more. */
void janitor_release_all(struct daemon *daemon);
