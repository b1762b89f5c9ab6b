#include "daemon/ask/publish.h"

#include <sched.h>
#include <sys/resource.h>

#include "base/path.h"
#include "base/timestamp.h"
#include "daemon/api/server.h"
#include "daemon/ask/janitor.h"
#include "daemon/audit/refusals.h"
#include "daemon/dns/approved.h"
#include "daemon/session/state.h"

/* Nothing announces a signal for a frozen thread, so waiters are looked at, some each time. */
#define PATROL_USEC 50000
#define WAITERS_PER_PATROL 32
/* A call that was judged this soon after a change may still have met the old tables. */
#define CHANGE_USEC 100000
#define HURRY_NICENESS (-15)

static void on_end(struct ticket *ticket)
{
	const struct matter *matter = ticket->detail;
	struct hosted *hosted = ticket->claim.session;

	desk_publish(ticket);
	if (matter->change.lines)
		matter->change.on_end(hosted, ticket->claim.digest, ticket->outcome);
	daemon_advance_soon(hosted->daemon);
}

static bool ticket_is_change(const struct ticket *ticket)
{
	return ((const struct matter *)ticket->detail)->change.lines;
}

/* That under which the kernel looks for an answer. */
static uint64_t ticket_digest(const struct ticket *ticket)
{
	return ticket_is_change(ticket) ? ((const struct matter *)ticket->detail)->change.digest :
					  ticket->claim.digest;
}

static void ticket_release(struct desk *desk, struct ticket *ticket)
{
	struct matter *matter = ticket->detail;

	inquiry_clear(&matter->inquiry);
	json_decref(matter->answer);
	json_decref(matter->change.lines);
	free(matter);
	ledger_release(&desk->ledger, ticket);
}

static void thaw_strays(struct hosted *hosted)
{
	VEC(pid_t) parked = { 0 };

	vec_foreach(ticket, &hosted->daemon->desk->ledger.tickets)
		if ((*ticket)->claim.session == hosted)
			vec_foreach(waiter, &(*ticket)->waiters)
				if (waiter->parked)
					vec_push(&parked, waiter->tid);
	vec_foreach(tid, &hosted->holding.vetted)
		vec_push(&parked, *tid);
	holding_thaw_others(hosted->daemon, hosted->cgroup, parked.at, parked.count);
	vec_clear(&parked);
}

/* A thread that is let go for a signal handles it, restarts its call and asks again. */
static void waiter_patrol(struct desk *desk, struct ticket *ticket, size_t index)
{
	struct waiter *waiter = &ticket->waiters.at[index];
	struct hosted *hosted = ticket->claim.session;
	enum thread_state state = holding_inspect(waiter);

	if (state == THREAD_QUIET || (!waiter->parked && state != THREAD_GONE))
		return;
	if (state == THREAD_INTERRUPTED)
		holding_answer(hosted, waiter, ticket_digest(ticket), REASON_CANCELLED);
	waiter->parked = false;
	holding_thaw(hosted, waiter);
	if (state != THREAD_SIGNALLED)
		ledger_leave(&desk->ledger, timestamp_boot(), ticket, index,
			     state == THREAD_GONE ? "caller-gone" : "interrupted");
}

/* Returns whether any thread waits. */
static bool desk_patrol(struct desk *desk)
{
	size_t total = 0, seen = 0, first;

	vec_foreach(ticket, &desk->ledger.tickets)
		total += (*ticket)->outcome ? 0 : (*ticket)->waiters.count;
	if (!total)
		return false;
	first = desk->patrolled % total;
	desk->patrolled = first + WAITERS_PER_PATROL;
	vec_foreach(entry, &desk->ledger.tickets) {
		struct ticket *ticket = *entry;

		for (size_t i = ticket->outcome ? 0 : ticket->waiters.count; i--; seen++) {
			if (seen == first)
				thaw_strays(ticket->claim.session);
			if ((seen + total - first) % total < WAITERS_PER_PATROL)
				waiter_patrol(desk, ticket, i);
		}
	}
	return true;
}

static int on_timer(sd_event_source *source, uint64_t due, void *context)
{
	struct daemon *daemon = context;
	bool waiting = desk_patrol(daemon->desk);
	uint64_t now = timestamp_boot(), next = ledger_expire(&daemon->desk->ledger, now);

	if (waiting && now + PATROL_USEC < next)
		next = now + PATROL_USEC;
	daemon_set_timer(daemon, &daemon->desk->timer, next, on_timer, daemon);
	return 0;
}

static void timer_hasten(struct daemon *daemon)
{
	uint64_t due = UINT64_MAX, soon = timestamp_boot() + PATROL_USEC;

	if (daemon->desk->timer && sd_event_source_get_enabled(daemon->desk->timer, NULL) > 0)
		sd_event_source_get_time(daemon->desk->timer, &due);
	if (soon < due)
		daemon_set_timer(daemon, &daemon->desk->timer, soon, on_timer, daemon);
}

bool desk_may_ask(const struct hosted *hosted)
{
	return hosted->phase == HOSTED_RUNNING &&
	       (hosted->ask == ASK_WAIT ||
		(hosted->ask == ASK_AUTO &&
		 server_has_approver(hosted->daemon, hosted->kernel.uid)));
}

void desk_review(struct hosted *hosted)
{
	bool asking = desk_may_ask(hosted);

	if (hosted->phase != HOSTED_RUNNING)
		return;
	if (asking)
		janitor_ensure(hosted->daemon);
	__atomic_store_n(&hosted_envelope(hosted)->asking, asking, __ATOMIC_SEQ_CST);
	__atomic_store_n(&hosted_envelope(hosted)->stalled, false, __ATOMIC_SEQ_CST);
	if (!asking)
		ledger_cancel(&hosted->daemon->desk->ledger, timestamp_boot(), hosted,
			      "no-approver");
}

static uint64_t event_digest(const struct ask_event *event)
{
	return digest_with_operation(event->ask.digest, event->event.refusal.operation);
}

/* Its thread may have stopped waiting, and be doing something else. */
static bool event_is_stale(const struct desk *desk, const struct ask_event *event)
{
	uint64_t since = event->ask.since / 1000;

	return since < desk->started ||
	       (event->ask.task &&
		timestamp_boot() - since > PARK_DEADLINE_NS / 1000 - USEC_PER_SEC);
}

static struct claim claim_of(struct hosted *hosted, uint64_t digest)
{
	return (struct claim){ hosted,
			       hosted_outermost(hosted),
			       digest,
			       hosted->kernel.uid,
			       logstore_next_seq(hosted->daemon->log),
			       hosted->ask_timeout };
}

/* Returns the reason to refuse the call, or 0 to have it judged again. -1 if it is to wait. */
static int desk_raise(struct hosted *hosted, const struct ask_event *event,
		      const struct waiter *waiter)
{
	_cleanup_(inquiry_clear) struct inquiry inquiry = { 0 };
	struct desk *desk = hosted->daemon->desk;
	struct claim claim = claim_of(hosted, event_digest(event));
	struct ticket *ticket;
	struct matter *matter;
	enum verdict verdict;
	int r;

	if (grant_is_refused(hosted, event->ask.digest))
		return REASON_DENIED;
	/* Nobody could tell what they approve from the end of a path. */
	if (!inquiry_read(hosted, event, &inquiry) ||
	    (event->event.target.truncated && inquiry.kind != TARGET_COMMAND))
		return REASON_CANNOT_WAIT;
	verdict = inquiry_verdict(&inquiry, hosted);
	if (!desk_may_ask(hosted) || !inquiry_matches_digest(hosted, event) ||
	    event_is_stale(desk, event) || holding_answered_since(hosted, &event->ask) ||
	    (verdict != VERDICT_ASK &&
	     event->ask.since / 1000 < hosted->layering.changed_at + CHANGE_USEC))
		return 0;

	r = ledger_raise(&desk->ledger, timestamp_boot(), &claim, waiter, &ticket);
	if (r < 0)
		return REASON_TOO_MANY_REQUESTS;
	if (r == 1) {
		ticket->detail = matter = xcalloc(1, sizeof(*matter));
		*matter = (struct matter){ inquiry, verdict, .raised = timestamp_now() };
		inquiry = (struct inquiry){ 0 };
		desk_publish(ticket);
	}
	timer_hasten(hosted->daemon);
	return -1;
}

int desk_raise_change(struct hosted *hosted, const struct change_request *request,
		      const struct waiter *waiter)
{
	struct claim claim = claim_of(hosted, request->subject);
	struct ticket *ticket;
	struct matter *matter;
	int r;

	if (!desk_may_ask(hosted))
		return -ENOTCONN;
	r = ledger_raise(&hosted->daemon->desk->ledger, timestamp_boot(), &claim, waiter, &ticket);
	if (r == 1) {
		ticket->detail = matter = xcalloc(1, sizeof(*matter));
		*matter = (struct matter){ .raised = timestamp_now(), .change = *request };
		matter->inquiry.members = json_incref(request->members);
		json_incref(request->lines);
		desk_publish(ticket);
	}
	timer_hasten(hosted->daemon);
	return r < 0 ? r : 0;
}

void desk_withdraw_change(struct hosted *hosted, uint64_t subject)
{
	struct ledger *ledger = &hosted->daemon->desk->ledger;

	vec_foreach(ticket, &ledger->tickets)
		if ((*ticket)->claim.session == hosted && (*ticket)->claim.digest == subject &&
		    ticket_is_change(*ticket))
			ledger_end(ledger, timestamp_boot(), *ticket, OUTCOME_CANCELLED, "changed");
}

static int on_calm(sd_event_source *source, uint64_t due, void *context)
{
	const struct desk *desk = context;

	setpriority(PRIO_PROCESS, 0, desk->niceness);
	return 0;
}

/*
 * Threads that ask keep a CPU busy until they are parked, and must not starve who parks them. The
 * rest of the daemon's work must not starve the machine, so this lasts only a moment.
 */
void desk_hurry(struct daemon *daemon)
{
	struct desk *desk = daemon->desk;

	if (sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){ 0 }) ==
	    0)
		setpriority(PRIO_PROCESS, 0, HURRY_NICENESS);
	daemon_set_timer(daemon, &desk->calm, timestamp_boot() + USEC_PER_SEC, on_calm, desk);
}

/* Even a call that is not to wait has to be parked, for that is what makes it restart. */
void desk_take_ask(struct hosted *hosted, const struct ask_event *event)
{
	const struct ask *ask = &event->ask;
	struct waiter waiter = { ask->task, ask->call, (pid_t)event->event.pid, (pid_t)ask->tid,
				 true };
	int r;

	if (hosted->phase != HOSTED_RUNNING)
		return;
	/* The kernel stops asking when the daemon is too slow to hold a call. */
	if (!hosted_envelope(hosted)->asking)
		desk_review(hosted);
	if (!ask->task) {
		desk_raise(hosted, event, NULL);
		return;
	}
	desk_hurry(hosted->daemon);
	r = holding_park(hosted, event);
	if (r < 0) {
		if (r != -ESRCH)
			daemon_warn(r, "cannot hold a thread of session %s", hosted->id);
		return;
	}
	r = desk_raise(hosted, event, &waiter);
	if (r > 0)
		holding_answer(hosted, &waiter, event_digest(event), r);
	if (r >= 0) {
		holding_thaw(hosted, &waiter);
		thaw_strays(hosted);
	}
}

json_t *desk_list(struct daemon *daemon, uid_t uid)
{
	json_t *requests = json_array();

	vec_foreach(ticket, &daemon->desk->ledger.tickets)
		if (!(*ticket)->outcome && (!uid || (*ticket)->claim.uid == uid))
			json_array_append_new(requests, desk_describe(*ticket));
	return requests;
}

static int ticket_take_answer(struct ticket *ticket, const struct request *request,
			      struct diag *diag)
{
	_cleanup_free_ char *source = xasprintf("request %llu", (unsigned long long)request->id);
	_cleanup_(policy_clear) struct policy rules = { 0 };
	const struct inquiry *inquiry = &((struct matter *)ticket->detail)->inquiry;
	struct hosted *hosted = ticket->claim.session;
	enum scope scope = request->approve ? request->scope : SCOPE_ONCE;
	_cleanup_free_ char *directory = json_to_bytes(request->directory);
	int r;

	/* Either of these approves the contents that were shown, and grants nothing. */
	if (ticket_is_change(ticket) && scope <= SCOPE_SESSION)
		return 0;
	if (!inquiry_offers(inquiry, scope))
		return diag_fix(diag,
				diag_set(diag, -EINVAL, "%s cannot be approved with the scope '%s'",
					 source, scope_names[scope]),
				"use the scope '%s'",
				scope_names[inquiry->nameable ? SCOPE_SESSION : SCOPE_ONCE]);
	if (scope == SCOPE_DIRECTORY && directory &&
	    (*directory != '/' || !directory[1] || !path_below(inquiry->text, directory)))
		return diag_set(diag, -EINVAL, "the directory does not hold the target of %s",
				source);
	inquiry_add_rules(inquiry, hosted, scope, directory, source, &rules);
	if (!request->approve) {
		grant_refuse(hosted, &rules.rules.at[0], inquiry->digest);
		return 0;
	}
	r = scope == SCOPE_ONCE ? 0 : grant_give(hosted, &rules, 0, request->lost, diag);
	if (r == 0 && inquiry->kind == TARGET_DESTINATION && inquiry->text)
		chase_start(hosted, inquiry->destination.address, inquiry->text);
	return r;
}

int desk_answer(struct daemon *daemon, const struct peer *peer, const struct request *request,
		json_t **ended, struct hosted **changing, struct diag *diag)
{
	struct ledger *ledger = &daemon->desk->ledger;
	unsigned long long id = request->id;
	uint64_t now = timestamp_boot();
	struct ticket *ticket;
	enum outcome outcome;
	int r = ledger_find(ledger, now, peer->credentials.uid, id, &ticket, &outcome);

	if (r == -ESRCH)
		return diag_fix(diag, diag_set(diag, r, "you have no such request"),
				"see 'cordon requests'");
	if (r == -EALREADY) {
		diag_set(diag, r, "request %llu has already ended: %s", id, outcome_names[outcome]);
		*ended = failure_to_json(r, diag);
		json_object_set_new(*ended, "outcome", json_string(outcome_names[outcome]));
		return 0;
	}
	r = ticket_take_answer(ticket, request, diag);
	if (r < 0)
		return r;

	((struct matter *)ticket->detail)->answer = json_pack(
		"{ss* s{sI si ss*} sO*}", "scope",
		request->approve ? scope_names[request->scope] : NULL, "by", "uid",
		(json_int_t)peer->credentials.uid, "pid", peer->credentials.pid, "via",
		request->via, "lost",
		request->approve && json_array_size(request->lost) ? request->lost : NULL);
	ledger_end(ledger, now, ticket, request->approve ? OUTCOME_APPROVED : OUTCOME_DENIED,
		   "answer");
	*ended = desk_describe(ticket);
	if (request->approve && request->scope != SCOPE_ONCE && !ticket_is_change(ticket)) {
		*changing = ticket->claim.session;
		layering_change(*changing);
	} else if (request->approve && json_array_size(request->lost)) {
		hosted_add_lost(ticket->claim.session, request->lost);
		state_save(ticket->claim.session);
	}
	return 0;
}

void desk_judge_again(struct hosted *hosted)
{
	struct ledger *ledger = &hosted->daemon->desk->ledger;

	vec_foreach(entry, &ledger->tickets) {
		struct ticket *ticket = *entry;
		const struct matter *matter = ticket->detail;
		enum verdict verdict;

		if (ticket->claim.session != hosted || ticket->outcome || ticket_is_change(ticket))
			continue;
		/* The kernel knows more, such as a program's other names and who owns a listener.
		 */
		verdict = inquiry_verdict(&matter->inquiry, hosted);
		if (verdict == matter->verdict &&
		    (verdict != VERDICT_ALLOW || matter->inquiry.kind == TARGET_COMMAND))
			continue;
		if (verdict == VERDICT_ALLOW)
			ledger_end(ledger, timestamp_boot(), ticket, OUTCOME_APPROVED, "grant");
		else if (verdict == VERDICT_DENY)
			ledger_end(ledger, timestamp_boot(), ticket, OUTCOME_CANCELLED, "policy");
	}
}

static bool ticket_is_in_force(const struct ticket *ticket)
{
	const struct inquiry *inquiry = &((struct matter *)ticket->detail)->inquiry;
	const struct hosted *hosted = ticket->claim.session;

	if (ticket->outcome != OUTCOME_APPROVED)
		return ticket->outcome;
	return !hosted->layering.pending &&
	       !(inquiry->kind == TARGET_DESTINATION &&
		 chase_is_running(hosted, inquiry->destination.address));
}

/* Whatever its scope, an approval also passes each waiting call as it is. */
static void ticket_let_go(struct desk *desk, struct ticket *ticket)
{
	static const enum reason reasons[OUTCOME_COUNT] = { [OUTCOME_DENIED] = REASON_DENIED,
							    [OUTCOME_EXPIRED] = REASON_EXPIRED,
							    [OUTCOME_CANCELLED] =
								    REASON_CANCELLED };
	/* The launcher decides anew on a change that was approved. */
	const json_t *answer =
		ticket_is_change(ticket) ? NULL : ((struct matter *)ticket->detail)->answer;
	struct hosted *hosted = ticket->claim.session;

	if (ticket->unheld &&
	    streq(json_member_text(answer, "scope") ?: "", scope_names[SCOPE_ONCE]))
		holding_answer(hosted, NULL, ticket->claim.digest, REASON_POLICY);
	vec_foreach(waiter, &ticket->waiters) {
		if (ticket->outcome != OUTCOME_APPROVED || answer)
			holding_answer(hosted, waiter, ticket_digest(ticket),
				       reasons[ticket->outcome]);
		holding_thaw(hosted, waiter);
	}
	ticket_release(desk, ticket);
	thaw_strays(hosted);
}

/* The asks that are still in the ring join first, or they would raise the request again. */
void desk_advance(struct daemon *daemon)
{
	struct ledger *ledger = &daemon->desk->ledger;
	bool drained = false;

	for (size_t i = 0; i < ledger->tickets.count;) {
		struct ticket *ticket = ledger->tickets.at[i];

		if (!ticket_is_in_force(ticket)) {
			i++;
			continue;
		}
		if (!drained)
			audit_drain(daemon);
		drained = true;
		ticket_let_go(daemon->desk, ticket);
	}
}

void desk_end_session(struct hosted *hosted)
{
	struct desk *desk = hosted->daemon->desk;

	if (!desk)
		return;
	ledger_cancel(&desk->ledger, timestamp_boot(), hosted, "session-end");
	for (size_t i = desk->ledger.tickets.count; i--;)
		if (desk->ledger.tickets.at[i]->claim.session == hosted)
			ticket_release(desk, desk->ledger.tickets.at[i]);
}

void desk_start(struct daemon *daemon)
{
	daemon->desk = xcalloc(1, sizeof(*daemon->desk));
	daemon->desk->ledger.on_end = on_end;
	daemon->desk->started = timestamp_boot();
	daemon->desk->niceness = getpriority(PRIO_PROCESS, 0);
	holding_reset(daemon);
	janitor_release_all(daemon);
	vec_foreach(hosted, &daemon->sessions) {
		vec_foreach(refusal, &(*hosted)->grants.refused)
			holding_refuse_always(*hosted, refusal->digest);
		desk_close_orphans(*hosted);
		desk_review(*hosted);
	}
}

void desk_stop(struct daemon *daemon)
{
	struct ledger *ledger = &daemon->desk->ledger;

	vec_foreach(hosted, &daemon->sessions) {
		(*hosted)->ask = ASK_NEVER;
		if ((*hosted)->kernel.id)
			hosted_envelope(*hosted)->asking = false;
		ledger_cancel(ledger, timestamp_boot(), *hosted, "restart");
	}
	audit_drain(daemon);
	while (ledger->tickets.count)
		ticket_let_go(daemon->desk, ledger->tickets.at[0]);
}
