/* A child that outlives the daemon by a moment, so that a crash leaves no thread frozen. */
#pragma once

#include "daemon/ask/hold.h"

/* Starts the janitor, unless it runs already. */
void janitor_ensure(struct holds *holds);
/* This is the janitor's one job. Afterwards no call of any session waits. */
void janitor_release_all(const struct maps *maps, const struct cgroup_tree *tree);
