#include "daemon/ask/hold.h"

#include <sched.h>
#include <sys/resource.h>

#include "base/io.h"
#include "base/timestamp.h"

/* An answer lies ready for this long: for a thread that was thawed, and for a retry. */
#define THAWED_USEC (10 * USEC_PER_SEC)
#define RETRY_USEC (600 * USEC_PER_SEC)
#define ANSWERS_PER_SESSION 4096
#define ANSWERS_PER_USER 8192

#define HURRY_NICENESS (-15)
#define SIGNAL_BIT(signal) (1ULL << ((signal)-1))
#define INTERRUPTS \
	(SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGQUIT))

static void answer_remove(struct holds *holds, const struct session *session, size_t index)
{
	struct session_holds *own = holds_of(holds, session);

	maps_drop_answer(holds->sessions->maps, &own->answers.at[index].key);
	vec_remove(&own->answers, index);
}

/* Whether an approval was for an earlier part of the call that now asks for something else. */
static bool answer_belongs_to_call(const struct left_answer *left, const struct ask_event *event)
{
	enum operation operation = event->event.refusal.operation;
	const struct ask *ask = &event->ask;

	if (left->answer.call != ask->call || left->answer.tid != ask->tid ||
	    left->key.digest == digest_with_operation(ask->digest, operation))
		return false;
	/* Vetting and undo come after all that a call asks for. */
	if (event->event.refusal.layer >= VET_LAYER)
		return true;
	/* An exec asks for a program, its interpreter and its arguments, and does not return. */
	return operation == OP_EXEC || ((operation == OP_RENAME || operation == OP_LINK) &&
					left->key.digest == ask->follows);
}

/* The kernel prolongs a refusal that is in use. */
static void answers_prune(struct holds *holds, const struct session *session)
{
	uint64_t now = timestamp_boot() * 1000;

	for (size_t i = holds_of(holds, session)->answers.count; i--;) {
		struct left_answer *left = &holds_of(holds, session)->answers.at[i];

		if (left->answer.expires <= now && left->answer.reason != REASON_POLICY)
			maps_get_answer(holds->sessions->maps, &left->key, &left->answer);
		if (left->answer.expires <= now)
			answer_remove(holds, session, i);
	}
}

/* Each restart needs the call's earlier approvals again, so the thaw renews those. */
int holds_park(struct holds *holds, struct session *session, const struct ask_event *event)
{
	answers_prune(holds, session);
	for (size_t i = holds_of(holds, session)->answers.count; i--;) {
		struct left_answer *left = &holds_of(holds, session)->answers.at[i];

		if (left->key.task != event->ask.task || left->time >= event->ask.since / 1000)
			continue;
		if (answer_belongs_to_call(left, event))
			left->answer.expires = NEVER;
		else if (left->answer.call)
			answer_remove(holds, session, i);
	}
	return session_prepare_held_cgroup(session) ?:
		       cgroup_freeze_thread(holds->sessions->tree, session->cgroup,
					    (pid_t)event->ask.tid);
}

void holds_thaw(struct holds *holds, const struct session *session, const struct waiter *waiter)
{
	vec_foreach(left, &holds_of(holds, session)->answers) {
		if (left->key.task == waiter->task && left->answer.expires == NEVER) {
			left->answer.expires = (timestamp_boot() + THAWED_USEC) * 1000;
			session_put_answer(session, &left->key, &left->answer);
		}
	}
	__atomic_fetch_add(&session_envelope(session)->thaws, 1, __ATOMIC_SEQ_CST);
	cgroup_thaw_thread(holds->sessions->tree, session->cgroup, waiter->tid);
}

static uint64_t status_mask(const char *status, const char *field)
{
	const char *line = strstr(status, field);

	return line ? strtoull(line + strlen(field), NULL, 16) : 0;
}

enum thread_state waiter_inspect(const struct waiter *waiter)
{
	_cleanup_free_ char *path = xasprintf("/proc/%d/task/%d/status", waiter->pid, waiter->tid);
	_cleanup_(buf_clear) struct buf status = { 0 };
	uint64_t pending;
	int r = io_read_file(AT_FDCWD, path, 1 << 20, &status);

	if (r < 0 || !status.at)
		return r == -ENOENT || r == -ESRCH ? THREAD_GONE : THREAD_QUIET;
	if (strstr(status.at, "\nState:\tZ") || strstr(status.at, "\nState:\tX"))
		return THREAD_GONE;
	pending = (status_mask(status.at, "\nSigPnd:") | status_mask(status.at, "\nShdPnd:")) &
		  ~status_mask(status.at, "\nSigBlk:");
	/* A thread that signals itself may have been parked with its last SIGCONT undelivered. */
	pending &= ~SIGNAL_BIT(SIGCONT);
	if (pending & INTERRUPTS)
		return THREAD_INTERRUPTED;
	return pending ? THREAD_SIGNALLED : THREAD_QUIET;
}

void holds_answer(struct holds *holds, const struct session *session, const struct waiter *waiter,
		  uint64_t digest, enum reason reason)
{
	struct session_holds *own = holds_of(holds, session);
	uint64_t now = timestamp_boot();
	size_t of_user = 0;
	struct left_answer left = {
		.key = { session->entry.id, digest, waiter ? waiter->task : 0 },
		.answer = { .call = waiter && reason == REASON_POLICY ? waiter->call : 0,
			    .expires = (now + (waiter ? THAWED_USEC : RETRY_USEC)) * 1000,
			    .reason = reason,
			    .tid = waiter ? waiter->tid : 0 },
	};

	sessions_foreach(other, holds->sessions) {
		answers_prune(holds, other);
		if (other->uid == session->uid)
			of_user += holds_of(holds, other)->answers.count;
	}
	for (size_t i = own->answers.count; i--;)
		if (memcmp(&own->answers.at[i].key, &left.key, sizeof(left.key)) == 0)
			answer_remove(holds, session, i);
	if (own->answers.count >= ANSWERS_PER_SESSION ||
	    (own->answers.count && of_user >= ANSWERS_PER_USER))
		answer_remove(holds, session, 0);
	session_put_answer(session, &left.key, &left.answer);
	left.time = timestamp_boot();
	vec_push(&own->answers, left);
}

bool holds_answered_since(struct holds *holds, const struct session *session, const struct ask *ask)
{
	vec_foreach(left, &holds_of(holds, session)->answers)
		if (ask->task && left->key.task == ask->task && left->time >= ask->since / 1000)
			return true;
	return false;
}

void holds_forget(struct holds *holds, const struct session *session)
{
	struct session_holds *own = holds_of(holds, session);

	while (own->answers.count)
		answer_remove(holds, session, own->answers.count - 1);
	vec_clear(&own->answers);
	vec_clear(&own->vetted);
}

static void on_calm(void *context)
{
	const struct holds *holds = context;

	setpriority(PRIO_PROCESS, 0, holds->niceness);
}

/*
 * A thread that asks keeps a CPU busy until it is parked, and must not starve the daemon that parks
 * it. The daemon's other work must not starve the machine, so this lasts only a moment.
 */
void holds_hurry(struct holds *holds)
{
	const struct sched_param none = { 0 };

	if (sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &none) == 0)
		setpriority(PRIO_PROCESS, 0, HURRY_NICENESS);
	timer_set(&holds->calm, timestamp_boot() + USEC_PER_SEC, on_calm, holds);
}
