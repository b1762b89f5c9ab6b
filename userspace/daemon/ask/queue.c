#include "daemon/ask/queue.h"

const char *const outcome_names[] = { "pending", "approved", "denied", "expired", "cancelled" };

static void ticket_join(struct ticket *ticket, const struct waiter *waiter)
{
	ticket->held |= waiter != NULL;
	ticket->unheld |= !waiter;
	/* A thread that was let go for a signal comes back with the same call. */
	vec_foreach(known, &ticket->waiters) {
		if (waiter && known->task == waiter->task) {
			*known = *waiter;
			return;
		}
	}
	ticket->count++;
	if (waiter)
		vec_push(&ticket->waiters, *waiter);
}

int ledger_raise(struct ledger *ledger, uint64_t now, const struct claim *claim,
		 const struct waiter *waiter, struct ticket **ret)
{
	size_t of_session = 0, of_user = 0;

	vec_foreach(entry, &ledger->tickets) {
		const struct claim *other = &(*entry)->claim;

		if (other->session == claim->session && other->digest == claim->digest) {
			*ret = *entry;
			ticket_join(*ret, waiter);
			return 0;
		}
		of_session += other->outermost == claim->outermost;
		of_user += other->uid == claim->uid;
	}
	if (of_session >= TICKETS_PER_SESSION || of_user >= TICKETS_PER_USER)
		return -EDQUOT;

	*ret = xcalloc(1, sizeof(**ret));
	**ret = (struct ticket){ .claim = *claim, .raised = now, .expires = now + claim->timeout };
	ticket_join(*ret, waiter);
	vec_push(&ledger->tickets, *ret);
	return 1;
}

bool ledger_end(struct ledger *ledger, uint64_t now, struct ticket *ticket, enum outcome outcome,
		const char *reason)
{
	size_t slot = ledger->ended % LEDGER_HISTORY;

	if (ticket->outcome)
		return false;
	ticket->outcome = outcome;
	ticket->reason = reason;
	ticket->ended = now;
	ledger->history[slot].id = ticket->claim.id;
	ledger->history[slot].uid = ticket->claim.uid;
	ledger->history[slot].outcome = outcome;
	ledger->ended++;
	ledger->on_end(ticket);
	return true;
}

uint64_t ledger_expire(struct ledger *ledger, uint64_t now)
{
	uint64_t next = UINT64_MAX;

	vec_foreach(entry, &ledger->tickets) {
		struct ticket *ticket = *entry;

		if (ticket->expires <= now)
			ledger_end(ledger, now, ticket, OUTCOME_EXPIRED, "timeout");
		if (!ticket->outcome && ticket->expires < next)
			next = ticket->expires;
	}
	return next;
}

int ledger_find(struct ledger *ledger, uint64_t now, uid_t uid, uint64_t id, struct ticket **ret,
		enum outcome *outcome)
{
	ledger_expire(ledger, now);
	vec_foreach(ticket, &ledger->tickets) {
		if ((*ticket)->claim.id == id && (!uid || (*ticket)->claim.uid == uid)) {
			*ret = *ticket;
			*outcome = (*ticket)->outcome;
			return *outcome ? -EALREADY : 0;
		}
	}
	for (size_t i = 0; i < LEDGER_HISTORY && i < ledger->ended; i++) {
		if (ledger->history[i].id == id && (!uid || ledger->history[i].uid == uid)) {
			*outcome = ledger->history[i].outcome;
			return -EALREADY;
		}
	}
	return -ESRCH;
}

void ledger_leave(struct ledger *ledger, uint64_t now, struct ticket *ticket, size_t waiter,
		  const char *reason)
{
	ticket->waiters.at[waiter] = ticket->waiters.at[--ticket->waiters.count];
	if (!ticket->waiters.count && !ticket->unheld)
		ledger_end(ledger, now, ticket, OUTCOME_CANCELLED, reason);
}

void ledger_cancel(struct ledger *ledger, uint64_t now, const void *session, const char *reason)
{
	vec_foreach(ticket, &ledger->tickets)
		if ((*ticket)->claim.session == session)
			ledger_end(ledger, now, *ticket, OUTCOME_CANCELLED, reason);
}

void ledger_release(struct ledger *ledger, struct ticket *ticket)
{
	vec_forget(&ledger->tickets, ticket);
	vec_clear(&ticket->waiters);
	free(ticket);
}
