#include "daemon/ask/requests.h"

#include <sodium.h>
#include <sys/resource.h>

#include "base/timestamp.h"
#include "daemon/ask/approval.h"
#include "daemon/ask/janitor.h"
#include "daemon/ask/patrol.h"
#include "daemon/ask/publish.h"
#include "daemon/audit/reader.h"
#include "daemon/session/grants.h"

/* A call that was judged this soon after a change may still have met the old tables. */
#define CHANGE_USEC 100000
/* Besides a reason to refuse a call, requests_consider() returns these. */
#define CALL_STARTS_AGAIN REASON_POLICY
#define CALL_WAITS (-1)

static const enum reason reasons[OUTCOME_COUNT] = {
	[OUTCOME_APPROVED] = REASON_POLICY,
	[OUTCOME_DENIED] = REASON_DENIED,
	[OUTCOME_EXPIRED] = REASON_EXPIRED,
	[OUTCOME_CANCELLED] = REASON_CANCELLED,
};

struct relayed_answer request_outcome_for_relay(enum outcome outcome)
{
	return (struct relayed_answer){ outcome == OUTCOME_APPROVED, reasons[outcome] };
}

static void on_end(void *context, struct queue_entry *entry)
{
	struct requests *requests = context;

	entry->detail->request.outcome = entry->outcome;
	requests_publish(requests, entry);
	if (request_is_change(&entry->detail->request))
		requests->on_change_end(requests->daemon, entry->session, entry->digest,
					entry->outcome);
	loop_advance_soon();
}

void request_detail_clear(struct request_detail *detail)
{
	request_clear(&detail->request);
	target_clear(&detail->target);
}

static void entry_release(struct requests *requests, struct queue_entry *entry)
{
	request_detail_clear(entry->detail);
	free(entry->detail);
	queue_release(&requests->queue, entry);
}

bool requests_are_watched(const struct requests *requests, uid_t uid)
{
	vec_foreach(approver, &requests->approvers)
		if (*approver == uid)
			return true;
	return false;
}

bool requests_may_ask(const struct requests *requests, struct session *session)
{
	bool has_approver = requests_are_watched(requests, session->uid) ||
			    session_outermost(session)->approvers;

	return session->phase == SESSION_RUNNING &&
	       (session->ask == ASK_WAIT || (session->ask == ASK_AUTO && has_approver));
}

void requests_review(struct requests *requests, struct session *session)
{
	bool may_ask = requests_may_ask(requests, session);

	if (session->phase != SESSION_RUNNING)
		return;
	if (may_ask)
		janitor_ensure(requests->holds);
	__atomic_store_n(&session_envelope(session)->asking, may_ask, __ATOMIC_SEQ_CST);
	__atomic_store_n(&session_envelope(session)->stalled, false, __ATOMIC_SEQ_CST);
	if (!may_ask)
		queue_cancel(&requests->queue, timestamp_boot(), session, ENDING_NO_APPROVER);
}

static void requests_review_user(struct requests *requests, uid_t uid)
{
	sessions_foreach(session, requests->sessions)
		if (session->uid == uid)
			requests_review(requests, session);
}

void requests_add_approver(struct requests *requests, uid_t uid)
{
	vec_push(&requests->approvers, uid);
	requests_review_user(requests, uid);
}

void requests_remove_approver(struct requests *requests, uid_t uid)
{
	for (size_t i = 0; i < requests->approvers.count; i++) {
		if (requests->approvers.at[i] == uid) {
			vec_remove(&requests->approvers, i);
			break;
		}
	}
	requests_review_user(requests, uid);
}

void requests_count_approver(struct requests *requests, struct session *outermost, int change)
{
	outermost->approvers += change;
	sessions_foreach(session, requests->sessions)
		if (session_outermost(session) == outermost)
			requests_review(requests, session);
}

void requests_prolong(struct requests *requests, uid_t uid, const struct session *outermost)
{
	uint64_t now = timestamp_boot();

	queue_expire(&requests->queue, now);
	vec_foreach(each, &requests->queue.entries) {
		_cleanup_(request_clear) struct request request = { 0 };
		struct queue_entry *entry = *each;

		if (entry->outcome ||
		    (outermost ? entry->outermost != outermost : entry->uid != uid))
			continue;
		entry->expires = now + entry->timeout;
		request_from_entry(entry, &request);
		requests->on_news(requests->daemon, &request);
	}
}

int requests_raise(struct requests *requests, struct session *session, uint64_t digest,
		   struct request_detail *detail, const struct waiter *waiter)
{
	const struct queue_entry model = { .session = session,
					   .digest = digest,
					   .outermost = session_outermost(session),
					   .uid = session->uid,
					   .id = log_store_next_seq(requests->audit->log->store),
					   .timeout = session->ask_timeout };
	struct queue_entry *entry;
	int r = queue_raise(&requests->queue, timestamp_boot(), &model, waiter, &entry);

	if (r == 1) {
		detail->request.raised = timestamp_now();
		entry->detail = memcpy(xcalloc(1, sizeof(*detail)), detail, sizeof(*detail));
		*detail = (struct request_detail){ 0 };
		requests_publish(requests, entry);
	}
	patrol_soon(requests);
	return r < 0 ? r : 0;
}

/*
 * An answer passes whatever has the digest, so the target that a person sees must have it. The
 * digest of a command that was cut short covers all of it, and the event cannot confirm that.
 */
static bool event_matches_digest(const struct session *session, const struct ask_event *event)
{
	const struct event_name *target = &event->event.target;
	_cleanup_(buf_clear) struct buf bytes = { 0 };
	struct digest_head head;
	__u64 digest;

	if (target->truncated)
		return true;
	digest_head_fill(&head, &event->event.refusal, target->device);
	buf_add(&bytes, &head, sizeof(head));
	buf_add(&bytes, event->payload, target->length);
	crypto_shorthash((void *)&digest, (const void *)bytes.at, bytes.count,
			 (const void *)session_envelope(session)->digest_key);
	return digest == event->ask.digest;
}

/* The thread of such an event may have stopped waiting, and be doing something else. */
static bool event_is_stale(const struct requests *requests, const struct ask_event *event)
{
	uint64_t since = event->ask.since / 1000;

	return since < requests->started ||
	       (event->ask.task &&
		timestamp_boot() - since > PARK_DEADLINE_NS / 1000 - USEC_PER_SEC);
}

static int requests_consider(struct requests *requests, struct session *session,
			     const struct ask_event *event, const struct waiter *waiter)
{
	_cleanup_(request_detail_clear) struct request_detail detail = { 0 };
	const struct target *target = &detail.target;

	if (session_has_refused(session, event->ask.digest))
		return REASON_DENIED;
	/* Nobody could tell what they approve from the end of a path. */
	if (!audit_describe_ask(requests->audit, session, event, &detail.request, &detail.target) ||
	    target->class == CLASS_SYSTEM || (target->is_cut && target->kind != TARGET_COMMAND))
		return REASON_CANNOT_WAIT;

	detail.verdict = request_is_for_role(&detail.request) ? VERDICT_ASK :
								approval_judge(session, target);
	if (!requests_may_ask(requests, session) || !event_matches_digest(session, event) ||
	    event_is_stale(requests, event) ||
	    holds_answered_since(requests->holds, session, &event->ask) ||
	    (detail.verdict != VERDICT_ASK &&
	     event->ask.since / 1000 < session->tables.changed_at + CHANGE_USEC))
		return CALL_STARTS_AGAIN;

	detail.ask_digest = event->ask.digest;
	detail.answer_digest = answer_digest(event);
	approval_offer(session, target, &detail.request);
	if (requests_raise(requests, session, answer_digest(event), &detail, waiter) < 0)
		return REASON_TOO_MANY_REQUESTS;
	return CALL_WAITS;
}

/* Even a call that is not to wait has to be parked, for that is what makes it restart. */
void requests_take_ask(struct requests *requests, struct session *session,
		       const struct ask_event *event)
{
	const struct waiter waiter = waiter_of(event, true);
	int r;

	if (session->phase != SESSION_RUNNING)
		return;
	/* The kernel stops asking when the daemon is too slow to hold a call. */
	if (!session_envelope(session)->asking)
		requests_review(requests, session);
	if (!event->ask.task) {
		requests_consider(requests, session, event, NULL);
		return;
	}
	holds_hurry(requests->holds);
	r = holds_park(requests->holds, session, event);
	if (r < 0) {
		if (r != -ESRCH)
			loop_warn(r, "cannot hold a thread of session %s", session->id);
		return;
	}

	r = requests_consider(requests, session, event, &waiter);
	if (r == CALL_WAITS)
		return;
	if (r != CALL_STARTS_AGAIN)
		holds_answer(requests->holds, session, &waiter, answer_digest(event), r);
	holds_thaw(requests->holds, session, &waiter);
	patrol_thaw_strays(requests, session);
}

int requests_raise_change(struct requests *requests, struct session *session,
			  const struct request *request, uint64_t subject,
			  const struct waiter *waiter, uint64_t digest)
{
	_cleanup_(request_detail_clear) struct request_detail detail = { .answer_digest = digest };

	if (!requests_may_ask(requests, session))
		return -ENOTCONN;
	codec_copy(&request_codec, request, &detail.request);
	if (!request->tools.id && !request->tools.ids.count)
		audit_label(requests->audit, session, &detail.request.tools);
	/* Either scope approves the contents that were shown, and no more. */
	vec_push(&detail.request.scopes, SCOPE_ONCE);
	vec_push(&detail.request.scopes, SCOPE_SESSION);
	return requests_raise(requests, session, subject, &detail, waiter);
}

void requests_withdraw_change(struct requests *requests, const struct session *session,
			      uint64_t subject)
{
	vec_foreach(entry, &requests->queue.entries)
		if ((*entry)->session == session && (*entry)->digest == subject &&
		    request_is_change(&(*entry)->detail->request))
			queue_end(&requests->queue, timestamp_boot(), *entry, OUTCOME_CANCELLED,
				  ENDING_CHANGED);
}

void requests_judge_again(struct requests *requests, const struct session *session)
{
	vec_foreach(entry, &requests->queue.entries) {
		const struct request_detail *detail = (*entry)->detail;
		enum verdict verdict;

		if ((*entry)->session != session || (*entry)->outcome ||
		    request_is_change(&detail->request) || request_is_undo(&detail->request) ||
		    request_is_relayed(&detail->request) || request_is_for_role(&detail->request))
			continue;
		/* The kernel knows a program's other names, and so may ask where this allows. */
		verdict = approval_judge(session, &detail->target);
		if (verdict == detail->verdict &&
		    (verdict != VERDICT_ALLOW || detail->target.kind == TARGET_COMMAND))
			continue;
		if (verdict == VERDICT_ALLOW)
			queue_end(&requests->queue, timestamp_boot(), *entry, OUTCOME_APPROVED,
				  ENDING_GRANT);
		else if (verdict == VERDICT_DENY)
			queue_end(&requests->queue, timestamp_boot(), *entry, OUTCOME_CANCELLED,
				  ENDING_POLICY);
	}
}

static bool outcome_is_in_force(const struct requests *requests, const struct queue_entry *entry)
{
	const struct target *target = &entry->detail->target;

	if (entry->outcome != OUTCOME_APPROVED)
		return entry->outcome;
	return !entry->session->tables.are_pending &&
	       !(target->kind == TARGET_DESTINATION &&
		 queries_include(requests->queries, entry->session, target->destination.address));
}

static void entry_let_go(struct requests *requests, struct queue_entry *entry)
{
	const struct request_detail *detail = entry->detail;
	const struct session *session = entry->session;
	/*
	 * An approval by a person passes each waiting call as it is, whatever its scope. The
	 * exception is a change to a watched file, on which the launcher decides anew.
	 * A relay has had its answer as news.
	 */
	bool passes = detail->request.scope && !request_is_change(&detail->request) &&
		      !request_is_relayed(&detail->request);

	if (passes && entry->unheld &&
	    (detail->request.scope == SCOPE_ONCE || request_is_for_role(&detail->request)))
		holds_answer(requests->holds, session, NULL, detail->answer_digest, REASON_POLICY);
	vec_foreach(waiter, &entry->waiters) {
		if (passes || entry->outcome != OUTCOME_APPROVED)
			holds_answer(requests->holds, session, waiter, detail->answer_digest,
				     reasons[entry->outcome]);
		holds_thaw(requests->holds, session, waiter);
	}
	entry_release(requests, entry);
	patrol_thaw_strays(requests, session);
}

/* The asks that are still in the ring join first, or they would raise the request again. */
void requests_advance(struct requests *requests)
{
	bool has_drained = false;

	for (size_t i = 0; i < requests->queue.entries.count;) {
		struct queue_entry *entry = requests->queue.entries.at[i];

		if (!outcome_is_in_force(requests, entry)) {
			i++;
			continue;
		}
		if (!has_drained)
			audit_drain(requests->audit);
		has_drained = true;
		entry_let_go(requests, entry);
	}
}

void requests_end_session(struct requests *requests, const struct session *session)
{
	queue_cancel(&requests->queue, timestamp_boot(), session, ENDING_SESSION_END);
	for (size_t i = requests->queue.entries.count; i--;)
		if (requests->queue.entries.at[i]->session == session)
			entry_release(requests, requests->queue.entries.at[i]);
	if (session->entry.id)
		vec_clear(&requests->relayed[session->entry.slot]);
}

void requests_start(struct requests *requests)
{
	struct sessions *sessions = requests->sessions;

	requests->queue.on_end = on_end;
	requests->queue.context = requests;
	requests->started = timestamp_boot();
	requests->holds->niceness = getpriority(PRIO_PROCESS, 0);

	maps_drop_all_answers(sessions->maps);
	janitor_release_all(sessions->maps, sessions->tree);
	sessions_foreach(session, sessions) {
		session_publish_refused(session);
		requests_close_orphans(requests, session);
		requests_review(requests, session);
	}
}

void requests_stop(struct requests *requests)
{
	sessions_foreach(session, requests->sessions) {
		session->ask = ASK_NEVER;
		if (session->entry.id)
			session_envelope(session)->asking = false;
		queue_cancel(&requests->queue, timestamp_boot(), session, ENDING_RESTART);
	}
	audit_drain(requests->audit);
	while (requests->queue.entries.count)
		entry_let_go(requests, requests->queue.entries.at[0]);
}
