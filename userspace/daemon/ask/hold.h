/* The daemon's half of bpf/hold.h: it parks threads, and leaves answers for them to find. */
#pragma once

#include "daemon/ask/queue.h"
#include "daemon/daemon.h"

struct hosted;

struct left_answer {
	struct answer_key key;
	struct answer_entry answer;
	pid_t tid;
	uint64_t time;
};

struct holding {
	__u64 cgroup; /* the id of the frozen one, or 0 */
	VEC(struct left_answer) answers;
	VEC(pid_t) vetted; /* the threads that are parked until their launcher has decided */
};

enum thread_state {
	THREAD_QUIET,
	THREAD_SIGNALLED,
	THREAD_INTERRUPTED, /* by a signal that asks it to stop what it is doing */
	THREAD_GONE,
};

/* Makes the frozen cgroup, or takes over an earlier daemon's. */
int holding_prepare(struct hosted *hosted);
int holding_park(struct hosted *hosted, const struct ask_event *event);
void holding_thaw(struct hosted *hosted, const struct waiter *waiter);
/* Thaws every thread but these, such as one that was started just as its parent was parked. */
void holding_thaw_others(struct daemon *daemon, const char *cgroup, const pid_t *keep,
			 size_t count);
enum thread_state holding_inspect(const struct waiter *waiter);

/* REASON_POLICY passes the call. With no waiter it is for the next call of any thread. */
void holding_answer(struct hosted *hosted, const struct waiter *waiter, uint64_t digest,
		    enum reason reason);
/* Whether the thread asked just before it got an answer, as one that handled a signal may. */
bool holding_answered_since(const struct hosted *hosted, const struct ask *ask);
void holding_refuse_always(struct hosted *hosted, uint64_t digest);
void holding_forget_refusal(struct hosted *hosted, uint64_t digest);
/* Empties the map of answers. */
void holding_reset(struct daemon *daemon);
void holding_clear(struct hosted *hosted);
