/*
 * The life of requests, as a pure state machine. Every call is given the time.
 *
 * A ticket is pending, then ends exactly once, and is released later, once its outcome is in force.
 * Identical calls join it until then.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/vec.h"

/* Together with those that are nested in it. */
#define TICKETS_PER_SESSION 128
#define TICKETS_PER_USER 1024
#define LEDGER_HISTORY 1024

enum outcome {
	OUTCOME_PENDING,
	OUTCOME_APPROVED,
	OUTCOME_DENIED,
	OUTCOME_EXPIRED,
	OUTCOME_CANCELLED,
	OUTCOME_COUNT,
};

extern const char *const outcome_names[OUTCOME_COUNT];

/* A thread whose call waits. */
struct waiter {
	uint64_t task;
	uint64_t call;
	pid_t pid;
	pid_t tid;
	bool parked;
};

/* What makes calls identical, and what their ticket gets if it is new. */
struct claim {
	void *session;
	const void *outermost;
	uint64_t digest;
	uid_t uid;
	uint64_t id;
	uint64_t timeout;
};

struct ticket {
	struct claim claim;
	uint64_t raised;
	uint64_t expires;
	uint64_t count;
	bool held;   /* some call has waited */
	bool unheld; /* some call could not */
	VEC(struct waiter) waiters;

	enum outcome outcome;
	const char *reason;
	uint64_t ended;
	void *detail; /* the user's */
};

struct ledger {
	VEC(struct ticket *) tickets; /* oldest first */
	/* Called once for each ticket. It must not change the ledger. */
	void (*on_end)(struct ticket *ticket);
	struct {
		uint64_t id;
		uid_t uid;
		enum outcome outcome;
	} history[LEDGER_HISTORY];
	size_t ended;
};

/* Returns 1 for a new ticket, 0 for one that was joined, or -EDQUOT. waiter may be NULL. */
int ledger_raise(struct ledger *ledger, uint64_t now, const struct claim *claim,
		 const struct waiter *waiter, struct ticket **ret);
/*
 * Finds a pending ticket of this user, or of any for root. Returns 0, -ESRCH, or -EALREADY with its
 * outcome. One whose time is up expires here.
 */
int ledger_find(struct ledger *ledger, uint64_t now, uid_t uid, uint64_t id, struct ticket **ret,
		enum outcome *outcome);
/* Returns false if it has ended already. */
bool ledger_end(struct ledger *ledger, uint64_t now, struct ticket *ticket, enum outcome outcome,
		const char *reason);
/* A ticket that nobody waits for any more, or may retry, is cancelled. */
void ledger_leave(struct ledger *ledger, uint64_t now, struct ticket *ticket, size_t waiter,
		  const char *reason);
void ledger_cancel(struct ledger *ledger, uint64_t now, const void *session, const char *reason);
/* Returns when the next one expires, or UINT64_MAX. */
uint64_t ledger_expire(struct ledger *ledger, uint64_t now);
/* Frees a ticket that has ended. */
void ledger_release(struct ledger *ledger, struct ticket *ticket);
