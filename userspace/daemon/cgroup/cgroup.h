/*
 * The root-owned cgroup tree. Nobody but root may write the cgroup.procs of any ancestor, so no
 * process can move itself or a new child out. A name is a path below the tree:
 *
 *   SESSION             has the limits
 *   SESSION/run         has the processes
 *   SESSION/run/held    is frozen, and has the threads that wait for an answer
 *   SESSION/NESTED/...  a nested session
 *   limits-ID/SESSION   a session whose caller has limits: see caller_limits.h
 *   keeper              has the process for which systemd keeps the tree
 */
#pragma once

#include "base/diag.h"
#include "host/mounts.h"

#define CGROUP_RUN "run"
#define CGROUP_HELD CGROUP_RUN "/held"
#define CGROUP_KEEPER "keeper"
#define CGROUP_LIMITS "limits-"

struct cgroup_tree {
	int fd;
	uint64_t id;
	char *path;
};

/* Opens the tree that has sessions, or else the one that systemd keeps, or fails with -ENOENT. */
int cgroup_tree_find(const struct mounts *mounts, struct cgroup_tree *ret, struct diag *diag);
/* The same, but it makes a tree if there is none. */
int cgroup_tree_open(const struct mounts *mounts, struct cgroup_tree *ret, struct diag *diag);
/* Removes the tree that cordond makes without systemd, whether or not it is this one. */
void cgroup_tree_remove_own(const struct cgroup_tree *tree);
void cgroup_tree_close(struct cgroup_tree *tree);
/* Adds the names of a cgroup's children, as paths below the tree. */
void cgroup_list(const struct cgroup_tree *tree, const char *name, struct strv *names);
/* Adds the names of the outermost sessions, and of stray cgroups in the place of one. */
void cgroup_list_outermost(const struct cgroup_tree *tree, struct strv *names);

int cgroup_create(const struct cgroup_tree *tree, const char *name);
/* Returns 0 if there is no such cgroup. */
uint64_t cgroup_id(const struct cgroup_tree *tree, const char *name);
int cgroup_write(const struct cgroup_tree *tree, const char *name, const char *file,
		 const char *text);
/* Controllers cost time, so each is enabled only on the way to a cgroup that needs it. */
int cgroup_enable(const struct cgroup_tree *tree, const char *name, const char *controller);
/* Returns a descriptor for reading. */
int cgroup_open(const struct cgroup_tree *tree, const char *name, const char *file);
int cgroup_add(const struct cgroup_tree *tree, const char *name, pid_t pid);
size_t cgroup_count_processes(const struct cgroup_tree *tree, const char *name);
void cgroup_kill(const struct cgroup_tree *tree, const char *name);
/* Opens cgroup.events, which is ready for POLLPRI when the cgroup becomes empty. */
int cgroup_watch(const struct cgroup_tree *tree, const char *name);
bool cgroup_watch_empty(int watch);
bool cgroup_is_populated(const struct cgroup_tree *tree, const char *name);
/* Removes a cgroup with all that are below it. */
int cgroup_remove(const struct cgroup_tree *tree, const char *name);
/* Kills, waits for up to five seconds, and removes. It blocks, so no client may be waiting. */
int cgroup_destroy(const struct cgroup_tree *tree, const char *name);

/* Moves a thread of a session into its frozen cgroup, or back. */
int cgroup_freeze_thread(const struct cgroup_tree *tree, const char *session, pid_t tid);
void cgroup_thaw_thread(const struct cgroup_tree *tree, const char *session, pid_t tid);
/* Thaws every thread but these, such as one that was started just as its parent was frozen. */
void cgroup_thaw_others(const struct cgroup_tree *tree, const char *session, const pid_t *keep,
			size_t count);
