/*
 * The whole daemon in a test's process, over rig/kernel.h. A test makes calls as a client would,
 * and sends events as the kernel would. The daemon runs only while a function here waits.
 */
#pragma once

#include "daemon/daemon.h"
#include "daemon/rig/kernel.h"
#include "support/rows.h"

#define ALICE 1000
#define BOB 1001
#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_setup, rig_teardown)

extern struct rig {
	struct daemon *daemon;
	struct reply reply; /* This is the reply to the last call. */
	uint64_t awaited;   /* Unless it is 0, the true reply comes when this request ends. */
	struct diag diag;
	struct records log; /* rig_log() fills this. */
} rig;

int rig_setup(void **state);
int rig_teardown(void **state);
/* Drops the daemon as a crash would, and starts another on the same maps, cgroups and files. */
void rig_restart(void);

/* Runs the daemon until the condition holds, and fails the test if that takes too long. */
#define rig_until(condition)                            \
	for (time_t since_ = time(NULL); !(condition);) \
	rig_step(since_, #condition)
void rig_step(time_t since, const char *awaited);
/* Runs the daemon until no table is being compiled, and no ended request holds a thread. */
void rig_settle(void);

/* Its policy allows all but writes, which ask, and denies writes to /denied. */
struct call rig_open_call(const char *name);
/* Takes the call over. The launcher is a child process. Returns what a client would get. */
int rig_try_open(uid_t uid, struct session *parent, struct call call);
/* Opens a session and lets its launcher in. */
struct session *rig_open(uid_t uid, struct session *parent, const char *name);
/* Finds a session by its name, or returns NULL. */
struct session *rig_find(const char *name);
/* Makes a call from outside every session, or from inside one, and waits for its effect. */
int rig_call(uid_t uid, struct call call);
int rig_call_inside(const struct session *session, struct call call);
/* Grants or revokes writes to a path. */
int rig_change(enum method method, const char *session, const char *path, uint64_t span);

/* Reports that a thread waits to write the path. Returns the key of the answer that it awaits. */
struct answer_key rig_ask(const struct session *session, const char *path, pid_t tid);
/* The reason in the answer under a key, or -1 if there is none. */
int rig_answer_for(struct answer_key key);
size_t rig_count_frozen(const struct session *session);
/* Judges a write by the tables that the kernel has for the session now. */
enum verdict rig_judge(const struct session *session, const char *path);
/* Reads the records of one event into rig.log, and returns their number. */
size_t rig_log(enum record_event event);
