#include "daemon/ask/queue.h"

static void entry_join(struct queue_entry *entry, const struct waiter *waiter)
{
	entry->held |= waiter != NULL;
	entry->unheld |= !waiter;
	/* A thread that was let go for a signal comes back with the same call. */
	vec_foreach(known, &entry->waiters) {
		if (waiter && known->task == waiter->task) {
			*known = *waiter;
			return;
		}
	}
	entry->count++;
	if (waiter)
		vec_push(&entry->waiters, *waiter);
}

int queue_raise(struct queue *queue, uint64_t now, const struct queue_entry *model,
		const struct waiter *waiter, struct queue_entry **ret)
{
	size_t of_session = 0, of_user = 0;

	vec_foreach(known, &queue->entries) {
		struct queue_entry *other = *known;

		if (other->session == model->session && other->digest == model->digest) {
			*ret = other;
			entry_join(*ret, waiter);
			return 0;
		}
		of_session += other->outermost == model->outermost;
		of_user += other->uid == model->uid;
	}
	if (of_session >= REQUESTS_PER_SESSION || of_user >= REQUESTS_PER_USER)
		return -EDQUOT;

	*ret = xcalloc(1, sizeof(**ret));
	**ret = *model;
	(*ret)->raised = now;
	(*ret)->expires = now + model->timeout;
	entry_join(*ret, waiter);
	vec_push(&queue->entries, *ret);
	return 1;
}

bool queue_end(struct queue *queue, uint64_t now, struct queue_entry *entry, enum outcome outcome,
	       enum ending ending)
{
	size_t slot = queue->ended % QUEUE_HISTORY;

	if (entry->outcome)
		return false;
	entry->outcome = outcome;
	entry->ending = ending;
	entry->ended = now;
	queue->history[slot].id = entry->id;
	queue->history[slot].uid = entry->uid;
	queue->history[slot].outcome = outcome;
	queue->ended++;
	queue->on_end(queue->context, entry);
	return true;
}

uint64_t queue_expire(struct queue *queue, uint64_t now)
{
	uint64_t next = UINT64_MAX;

	vec_foreach(known, &queue->entries) {
		struct queue_entry *entry = *known;

		if (entry->expires <= now)
			queue_end(queue, now, entry, OUTCOME_EXPIRED, ENDING_TIMEOUT);
		if (!entry->outcome && entry->expires < next)
			next = entry->expires;
	}
	return next;
}

int queue_find(struct queue *queue, uint64_t now, uid_t uid, uint64_t id, struct queue_entry **ret,
	       enum outcome *outcome)
{
	queue_expire(queue, now);
	vec_foreach(entry, &queue->entries) {
		if ((*entry)->id == id && (!uid || (*entry)->uid == uid)) {
			*ret = *entry;
			*outcome = (*entry)->outcome;
			return *outcome ? -EALREADY : 0;
		}
	}
	for (size_t i = 0; i < QUEUE_HISTORY && i < queue->ended; i++) {
		if (queue->history[i].id == id && (!uid || queue->history[i].uid == uid)) {
			*outcome = queue->history[i].outcome;
			return -EALREADY;
		}
	}
	return -ESRCH;
}

void queue_leave(struct queue *queue, uint64_t now, struct queue_entry *entry, size_t waiter,
		 enum ending ending)
{
	entry->waiters.at[waiter] = entry->waiters.at[--entry->waiters.count];
	if (!entry->waiters.count && !entry->unheld)
		queue_end(queue, now, entry, OUTCOME_CANCELLED, ending);
}

void queue_cancel(struct queue *queue, uint64_t now, const struct session *session,
		  enum ending ending)
{
	vec_foreach(entry, &queue->entries)
		if ((*entry)->session == session)
			queue_end(queue, now, *entry, OUTCOME_CANCELLED, ending);
}

void queue_release(struct queue *queue, struct queue_entry *entry)
{
	vec_forget(&queue->entries, entry);
	vec_clear(&entry->waiters);
	free(entry);
}
