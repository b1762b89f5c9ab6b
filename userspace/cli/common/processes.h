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
int processes_await_frozen(const char *cgroup, uint64_t span);

/* Whether it is the process's controlling terminal, or is open in it. */
bool process_holds_terminal(pid_t pid, dev_t terminal);
/* Returns -1 if the process has gone. */
pid_t process_parent(pid_t pid);
bool process_ignores(pid_t pid, int signal);
