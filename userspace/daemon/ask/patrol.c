#include "daemon/ask/patrol.h"

#include "base/timestamp.h"

#define PATROL_USEC 50000
#define WAITERS_PER_PATROL 32

void patrol_thaw_strays(struct requests *requests, const struct session *session)
{
	VEC(pid_t) parked = { 0 };

	vec_foreach(entry, &requests->queue.entries)
		if ((*entry)->session == session)
			vec_foreach(waiter, &(*entry)->waiters)
				if (waiter->parked)
					vec_push(&parked, waiter->tid);
	vec_foreach(tid, &holds_of(requests->holds, session)->vetted)
		vec_push(&parked, *tid);
	cgroup_thaw_others(requests->sessions->tree, session->cgroup, parked.at, parked.count);
	vec_clear(&parked);
}

/* A thread that is let go for a signal handles it, restarts its call and asks again. */
static void patrol_waiter(struct requests *requests, struct queue_entry *entry, size_t index)
{
	struct waiter *waiter = &entry->waiters.at[index];
	enum thread_state state = waiter_inspect(waiter);

	if (state == THREAD_QUIET || (!waiter->parked && state != THREAD_GONE))
		return;
	if (state == THREAD_INTERRUPTED)
		holds_answer(requests->holds, entry->session, waiter, entry->detail->answer_digest,
			     REASON_CANCELLED);
	waiter->parked = false;
	holds_thaw(requests->holds, entry->session, waiter);
	if (state != THREAD_SIGNALLED)
		queue_leave(&requests->queue, timestamp_boot(), entry, index,
			    state == THREAD_GONE ? ENDING_CALLER_GONE : ENDING_INTERRUPTED);
}

/* Returns whether any thread waits. */
static bool patrol_some(struct requests *requests)
{
	size_t total = 0, seen = 0, first;

	vec_foreach(entry, &requests->queue.entries)
		total += (*entry)->outcome ? 0 : (*entry)->waiters.count;
	if (!total)
		return false;
	first = requests->patrolled % total;
	requests->patrolled = first + WAITERS_PER_PATROL;

	vec_foreach(entry, &requests->queue.entries) {
		for (size_t i = (*entry)->outcome ? 0 : (*entry)->waiters.count; i--; seen++) {
			if (seen == first)
				patrol_thaw_strays(requests, (*entry)->session);
			if ((seen + total - first) % total < WAITERS_PER_PATROL)
				patrol_waiter(requests, *entry, i);
		}
	}
	return true;
}

static void on_patrol(void *context)
{
	struct requests *requests = context;
	bool has_waiters = patrol_some(requests);

	timer_set(&requests->patrol, queue_expire(&requests->queue, timestamp_boot()), on_patrol,
		  requests);
	if (has_waiters)
		patrol_soon(requests);
}

void patrol_soon(struct requests *requests)
{
	timer_within(&requests->patrol, PATROL_USEC, on_patrol, requests);
}
