/* Parks threads, and leaves answers for them to find. bpf/verdict/hold.h is the other half. */
#pragma once

#include "daemon/ask/queue.h"
#include "daemon/session/session.h"

struct left_answer {
	struct answer_key key;
	struct answer_entry answer;
	uint64_t time;
};

struct session_holds {
	VEC(struct left_answer) answers;
	VEC(pid_t) vetted; /* These threads are parked until their launcher has decided. */
};

struct holds {
	struct sessions *sessions;

	sd_event_source *janitor;
	struct timer calm;
	int niceness; /* This is the daemon's own, for when it is calm. */
	struct session_holds by_slot[SESSION_SLOTS];
};

enum thread_state {
	THREAD_QUIET,
	THREAD_SIGNALLED,
	THREAD_INTERRUPTED, /* The signal asks it to stop what it is doing. */
	THREAD_GONE,
};

static inline struct session_holds *holds_of(struct holds *holds, const struct session *session)
{
	return &holds->by_slot[session->entry.slot];
}

static inline struct waiter waiter_of(const struct ask_event *event, bool parked)
{
	return (struct waiter){ event->ask.task, event->ask.call, (pid_t)event->event.pid,
				(pid_t)event->ask.tid, parked };
}

/* The kernel looks for the answer to a call under this digest. */
static inline uint64_t answer_digest(const struct ask_event *event)
{
	return digest_with_operation(event->ask.digest, event->event.refusal.operation);
}

/* Lets the daemon preempt threads that wait in a hook, for a moment. */
void holds_hurry(struct holds *holds);
int holds_park(struct holds *holds, struct session *session, const struct ask_event *event);
void holds_thaw(struct holds *holds, const struct session *session, const struct waiter *waiter);
enum thread_state waiter_inspect(const struct waiter *waiter);

/* REASON_POLICY passes the call. With no waiter, the answer is for the next call of any thread. */
void holds_answer(struct holds *holds, const struct session *session, const struct waiter *waiter,
		  uint64_t digest, enum reason reason);
/* Whether the thread asked just before it got an answer, as one that handled a signal may. */
bool holds_answered_since(struct holds *holds, const struct session *session,
			  const struct ask *ask);
void holds_forget(struct holds *holds, const struct session *session);
