/*
 * A session leaves its caller's cgroup, and must not shed that cgroup's restrictions by it.
 *
 * Each cgroup on the caller's path that has a limit gets a copy in the tree, limits-ID, with the
 * same limits. The copies nest as their originals do, and all sessions from below one original
 * share its copy, so opening more of them gains nothing.
 */
#pragma once

#include "daemon/cgroup/cgroup.h"

/*
 * Makes or updates the copies, and gives the innermost one's name and a "/", or "". It refuses a
 * caller whose cgroup has BPF filters, which cannot be copied.
 */
int caller_limits_copy(const struct cgroup_tree *tree, pid_t pid, int pidfd, char **ret,
		       struct diag *diag);
/* Removes the copies on the way to this name that hold nothing. */
void caller_limits_release(const struct cgroup_tree *tree, const char *name);
