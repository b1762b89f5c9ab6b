/*
 * One check of the proof is one action, tried twice by a new process of root's: outside any
 * session, where it must work, and then in the test session, where it must have the stated result.
 */
#pragma once

#include "base/diag.h"
#include "daemon/kernel/maps.h"

struct trial {
	int cgroup;    /* the directory of the test session's */
	char *cordond; /* a program that the session may run */
	char *worker;  /* one that it may not; either is NULL if no rule can name it */
	const struct maps *maps;
	__u64 session;
	struct tally *tally; /* shared with the kernel */
	int host_network;    /* the namespace that cordond has left for the proof */
	bool has_network;    /* the one that it is in now is set up */
	bool confined;	     /* this is the second try */
};

struct check {
	const char *action; /* as in "the test session could ..." */
	/* Prepares, calls trial_enter(), and acts. Returns 0 or a negative errno. */
	int (*attempt)(const struct trial *trial);
	int result; /* in the session: 0 or an errno */
	/* It works on every machine and is quick, so each start tries it, and none may leave it
	 * out. */
	bool is_basic;
};

/* Each list ends with a zeroed entry. */
extern const struct check file_checks[], exec_checks[], network_checks[], system_checks[];

/* The result of a call that waited for an answer. No check meets the errno of this number. */
#define HELD 127

/* An attempt exits with its errno, plus this if it failed before the action. */
#define UNPREPARED 128

#define TRIAL_UNTRIED 1

/* Returns 0, a negative errno, or TRIAL_UNTRIED if the action does not work outside either. */
int trial_run(struct trial *trial, const struct check *check, struct diag *diag);

/* The rest is for attempts. */

void trial_enter(const struct trial *trial);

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

/* A process that stays outside, and runs a function when it is called upon. */
struct outsider {
	pid_t pid;
	int socket;
};

struct outsider outsider_start(int (*function)(void));
/* Returns the function's result. */
int outsider_call(struct outsider outsider);
/* Ends the attempt with HELD if the next call sends its ask, and then keeps restarting. */
void expect_hold(const struct trial *trial);
/* A copy of a descriptor, which reaches this process as if another had sent it. */
int receive_copy(int fd);
