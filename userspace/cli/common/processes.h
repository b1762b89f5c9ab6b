/* The processes of a session, and of those nested in it. */
#pragma once

#include "base/vec.h"

/* A process outside this pid namespace is listed as 0. */
struct processes {
	pid_t *at;
	size_t count;
	size_t capacity;
};

/* Appends those in a cgroup and below it, as far as it can. A cgroup that has gone has none. */
int processes_list(const char *cgroup, struct processes *out);
void processes_clear(struct processes *processes);
