/*
 * The life of requests, as a pure state machine. Every call is given the time.
 *
 * An entry is pending, then ends exactly once, and is released later, when its outcome is in force.
 * Identical calls join it until then.
 */
#pragma once

#include "model/request.h"

/* A session shares this limit with those that are nested in it. */
#define REQUESTS_PER_SESSION 128
#define REQUESTS_PER_USER 1024
#define QUEUE_HISTORY 1024

/* A thread whose call waits. */
struct waiter {
	uint64_t task;
	uint64_t call;
	pid_t pid;
	pid_t tid;
	bool parked;
};

struct queue_entry {
	/* Calls with the same session and digest are identical. */
	struct session *session;
	uint64_t digest;
	const struct session *outermost;
	uid_t uid;
	uint64_t id;
	uint64_t timeout;
	struct request_detail *detail; /* The queue leaves this to its user. */

	uint64_t raised;
	uint64_t expires;
	uint64_t count;
	bool held;   /* Some call has waited. */
	bool unheld; /* Some call could not wait. */
	VEC(struct waiter) waiters;
	enum outcome outcome;
	enum ending ending;
	uint64_t ended;
};

struct queue {
	/* This is called once for each entry. It must not change the queue. */
	void (*on_end)(void *context, struct queue_entry *entry);
	void *context;

	VEC(struct queue_entry *) entries; /* The oldest comes first. */
	struct {
		uint64_t id;
		uid_t uid;
		enum outcome outcome;
	} history[QUEUE_HISTORY];
	size_t ended;
};

/*
 * Joins an identical entry and returns 0, or adds one like the model and returns 1, or fails with
 * -EDQUOT. waiter is NULL for a call that could not wait.
 */
int queue_raise(struct queue *queue, uint64_t now, const struct queue_entry *model,
		const struct waiter *waiter, struct queue_entry **ret);
/*
 * Finds a pending entry of this user, or of any for root. Returns 0, -ESRCH, or -EALREADY with its
 * outcome. An entry whose time is up expires here.
 */
int queue_find(struct queue *queue, uint64_t now, uid_t uid, uint64_t id, struct queue_entry **ret,
	       enum outcome *outcome);
/* Returns false if the entry has ended already. */
bool queue_end(struct queue *queue, uint64_t now, struct queue_entry *entry, enum outcome outcome,
	       enum ending ending);
/* Removes a waiter. An entry that nobody waits for any more, or may retry, is cancelled. */
void queue_leave(struct queue *queue, uint64_t now, struct queue_entry *entry, size_t waiter,
		 enum ending ending);
void queue_cancel(struct queue *queue, uint64_t now, const struct session *session,
		  enum ending ending);
/* Returns when the next entry expires, or UINT64_MAX. */
uint64_t queue_expire(struct queue *queue, uint64_t now);
/* Frees an entry that has ended. */
void queue_release(struct queue *queue, struct queue_entry *entry);
