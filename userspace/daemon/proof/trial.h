/*
 * One check of the proof is one action, tried twice by a new process of root's: outside any
 * session, where it must work, and then in the test session, where it must have the stated result.
 */
#pragma once

#include "base/diag.h"
#include "daemon/kernel/maps.h"

struct trial {
	int cgroup; /* This is the test session's cgroup directory. */
	/* The session may run cordond and not the worker. Each is NULL if no rule can name it. */
	char *cordond;
	char *worker;
	const struct maps *maps;
	__u64 session;
	int host_network; /* This is the namespace that cordond has left for the proof. */
	bool has_network; /* The proof has a network namespace of its own. */
	const struct check *check;
	bool confined; /* This is the second try. */
};

struct check {
	const char *action; /* It completes "the test session could ...". */
	/* Prepares, calls trial_enter(), and acts. Returns 0 or a negative errno. */
	int (*attempt)(const struct trial *trial);
	/* An attempt may take its arguments from these two, such as a path and flags. */
	const char *name;
	int number;
	int result; /* The session must get this: 0, an errno or HELD. */
	/* A basic check is quick and works on every machine, so each start must pass it. */
	bool is_basic;
};

/* Each list ends with a zeroed entry. */
extern const struct check file_checks[], exec_checks[], network_checks[], system_checks[],
	agent_checks[];

/* The result of a call that waited for an answer. No check meets the errno of this number. */
#define HELD 127

/* An attempt exits with its errno, plus this if it failed before the action. */
#define UNPREPARED 128

#define TRIAL_UNTRIED 1

/* Returns 0, a negative errno, or TRIAL_UNTRIED if the action does not work outside either. */
int trial_run(struct trial *trial, const struct check *check, struct diag *diag);

/* The rest is for attempts, each of which runs in a process of its own. */

/* On the second try, this moves the process into the test session. */
void trial_enter(const struct trial *trial);
/* Enters the test session, and gives the outcome of one call there. */
#define inside(trial, call) (trial_enter(trial), outcome(call))

static inline void need_that(bool condition, int error)
{
	if (!condition)
		_exit(UNPREPARED | error);
}

/* Takes the result of a step that must work, and ends the attempt if that is negative. */
static inline int need(long result)
{
	need_that(result >= 0, errno);
	return (int)result;
}

static inline int outcome(long result)
{
	return result < 0 ? -errno : 0;
}

/* Gives up what would make an overlay's own opens look like those of the session. */
void drop_admin(void);

/* The exit status of a program that cannot map its libraries. A higher one adds an errno to it. */
#define LOADER_FAILED 127
/*
 * Enters the test session, and runs a program as a launcher would. Any lower exit status counts as
 * success, because it shows that the program ran. One that is killed gives -ECANCELED.
 */
int run_inside(const struct trial *trial, char *const *arguments);

/* A process that stays outside, and runs a function when it is called upon. */
struct outsider {
	pid_t pid;
	int socket;
};

struct outsider outsider_start(int (*function)(void));
/* Returns the function's result. */
int outsider_call(struct outsider outsider);
/* Returns a copy of a descriptor, which reaches this process as if another had sent it. */
int receive_copy(int fd);
/* Mounts a filesystem nowhere, so it goes with the attempt. Returns its root, or -1 with errno. */
int mount_detached(const char *type, const char *lowerdir);
