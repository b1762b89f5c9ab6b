#include "daemon/ask/answer.h"

#include "base/path.h"
#include "base/timestamp.h"
#include "daemon/ask/approval.h"
#include "daemon/ask/publish.h"
#include "daemon/ask/relayed.h"
#include "daemon/session/change.h"
#include "daemon/session/grants.h"
#include "daemon/session/state.h"
#include "daemon/session/undo.h"

static int answer_check(const struct request_detail *detail, const struct answer *answer,
			struct diag *diag)
{
	enum scope usual = target_is_nameable(&detail->target) ? SCOPE_SESSION : SCOPE_ONCE;
	const char *directory = answer->directory;

	if (answer->approve && !request_offers(&detail->request, answer->scope)) {
		diag_set(diag, -EINVAL,
			 "request %" PRIu64 " cannot be approved with the scope '%s'", answer->id,
			 scope_names[answer->scope]);
		return diag_fix(diag, -EINVAL, "use the scope '%s'", scope_names[usual]);
	}
	if (answer->scope == SCOPE_DIRECTORY && directory &&
	    (*directory != '/' || !directory[1] || !path_below(detail->target.name, directory)))
		return diag_set(diag, -EINVAL,
				"the directory does not hold the target of request %" PRIu64,
				answer->id);
	return 0;
}

/* The waiver also answers the other requests of its kind, in all sessions that share the saver. */
static void requests_waive_undo(struct requests *requests, const struct queue_entry *answered)
{
	undo_waive(answered->session);
	vec_foreach(entry, &requests->queue.entries)
		if (*entry != answered && (*entry)->outermost == answered->outermost &&
		    request_is_undo(&(*entry)->detail->request))
			queue_end(&requests->queue, timestamp_boot(), *entry, OUTCOME_APPROVED,
				  ENDING_GRANT);
}

/* The process becomes the agent when one call passes, so its other threads need no answer. */
static void requests_pass_process(struct requests *requests, const struct queue_entry *answered)
{
	vec_foreach(entry, &requests->queue.entries) {
		struct request *request = &(*entry)->detail->request;

		if (*entry == answered || (*entry)->outcome || !request_is_for_role(request) ||
		    (*entry)->session != answered->session ||
		    request->caller.pid != answered->detail->request.caller.pid)
			continue;
		request->scope = SCOPE_ONCE;
		queue_end(&requests->queue, timestamp_boot(), *entry, OUTCOME_APPROVED,
			  ENDING_GRANT);
	}
}

/* Returns 1 if the session is changing. An approval of a change to a file grants nothing. */
static int answer_apply(struct requests *requests, const struct queue_entry *entry,
			const struct answer *answer, struct diag *diag)
{
	const struct target *target = &entry->detail->target;
	_cleanup_(policy_clear) struct policy rules = { 0 };
	bool is_access = !request_is_change(&entry->detail->request);
	bool is_undo = request_is_undo(&entry->detail->request);
	bool is_for_role = request_is_for_role(&entry->detail->request);
	bool grants = is_access && !is_undo && !is_for_role && answer->scope > SCOPE_ONCE;
	int r = 0;

	if (request_is_relayed(&entry->detail->request))
		return requests_remember_relayed(requests, entry, answer, diag);
	if (is_access)
		approval_add_rules(entry->session, target, answer, &rules);
	if (is_undo && answer->scope == SCOPE_SESSION)
		requests_waive_undo(requests, entry);
	if (is_for_role && answer->approve)
		requests_pass_process(requests, entry);
	if (grants) {
		r = session_grant(entry->session, &rules, 0, &answer->lost, diag);
	} else if (answer->approve && answer->lost.count) {
		session_add_lost(entry->session, &answer->lost);
		state_save(entry->session);
	} else if (!answer->approve && is_access) {
		session_add_refused(entry->session, rules.rules.at, entry->detail->ask_digest);
		state_save(entry->session);
	}
	if (r == 0 && answer->approve && target->kind == TARGET_DESTINATION && target->name &&
	    !(target->flags & REFUSAL_SENT_NAME))
		queries_start(requests->queries, entry->session, target->destination.address,
			      target->name);
	return r ?: grants;
}

int requests_answer(struct requests *requests, const struct approver *by,
		    const struct answer *given, struct request *ended, struct session **changing,
		    struct diag *diag)
{
	uint64_t now = timestamp_boot();
	struct answer answer = *given;
	struct queue_entry *entry;
	struct request *request;
	enum outcome outcome;
	int r = queue_find(&requests->queue, now, by->uid, answer.id, &entry, &outcome);

	if (r == -ESRCH)
		return diag_fix(diag, diag_set(diag, r, "you have no such request"),
				"see 'cordon requests'");
	if (r == -EALREADY)
		return diag_set(diag, r, "request %" PRIu64 " has already ended: %s", answer.id,
				outcome_names[outcome]);
	/* To the daemon SCOPE_ALWAYS is SCOPE_SESSION, since the client saves the grant. */
	answer.scope = answer.approve ? answer.scope ?: SCOPE_SESSION : SCOPE_NONE;
	r = answer_check(entry->detail, &answer, diag);
	r = r ?: answer_apply(requests, entry, &answer, diag);
	if (r < 0)
		return r;

	request = &entry->detail->request;
	request->scope = answer.scope;
	request->by = (struct approver){ by->uid, by->pid, by->via ? xstrdup(by->via) : NULL };
	if (answer.approve)
		codec_copy(&codec_texts, &answer.lost, &request->lost);
	queue_end(&requests->queue, now, entry, answer.approve ? OUTCOME_APPROVED : OUTCOME_DENIED,
		  ENDING_ANSWER);
	request_from_entry(entry, ended);
	*changing = r ? entry->session : NULL;
	return 0;
}
