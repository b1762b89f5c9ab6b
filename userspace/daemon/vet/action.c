#include "daemon/vet/action.h"

#include "base/timestamp.h"
#include "daemon/ask/requests.h"
#include "daemon/audit/refusals.h"
#include "daemon/vet/change.h"

/* How long a thread may take to use its pass. One that is later asks again. */
#define PASS_USEC (2 * USEC_PER_SEC)
/* A launcher that fetches none must not make the daemon hold any number. */
#define MAX_OUTCOMES 1024

static void on_request_end(struct hosted *hosted, uint64_t subject, enum outcome outcome)
{
	struct vetter *vetter = vetter_find(hosted->daemon, hosted_vetter(hosted)->id);

	if (!vetter || vetter->news.outcomes.count >= MAX_OUTCOMES)
		return;
	vec_push(&vetter->news.outcomes, (struct vet_outcome){ subject, outcome == OUTCOME_APPROVED,
							       outcome == OUTCOME_DENIED });
	vetter_wake(vetter);
}

/* The members of a refusal. Those of the change are lost if the daemon has restarted since. */
static json_t *members_about(const json_t *of_change, const struct vet_action *action)
{
	json_t *members = json_pack("{si ss ss ss ss ss ss}", "pid", 0, "exe", "", "class", "write",
				    "op", "open", "layer", "vet", "rule", "vet", "source", "vet");

	json_object_update(members, (json_t *)of_change);
	json_object_update_new(
		members, json_pack("{so so* so* so*}", "target", json_bytes(action->target), "rule",
				   json_bytes(action->rule), "source", json_bytes(action->source),
				   "why", json_bytes(action->why)));
	json_object_del(members, "verdict");
	json_object_del(members, "reason");
	return members;
}

static int action_raise(struct hosted *hosted, const struct vet_action *action,
			const json_t *of_change, const struct change *change)
{
	json_auto_t *members = members_about(of_change, action);
	json_auto_t *lines = json_strv(&action->lines);
	const struct change_request request = { members, lines, action->subject,
						change ? change_digest(change) : 0,
						on_request_end };

	json_object_update_new(members, json_pack("{s[ss] s[]}", "scopes", scope_names[SCOPE_ONCE],
						  scope_names[SCOPE_SESSION], "grants"));
	return hosted ? desk_raise_change(hosted, &request, change ? &change->waiter : NULL) :
			-ESRCH;
}

static void action_decide(struct vetter *vetter, const struct vet_action *action)
{
	struct change *change = change_find(vetter, action->change);

	if (!change)
		return;
	if (action->verb == VET_PASS) {
		change_pass(change);
	} else if (action->verb == VET_AGAIN) {
		change_refuse(change, REASON_POLICY);
	} else if (action->verb == VET_ASK && change_park(change) &&
		   action_raise(change->hosted, action, change->members, change) == 0) {
		vetter->news.is_busy = false;
		change_free(change);
	} else {
		change_refuse(change, REASON_HELD_BACK);
	}
}

static void mark_close(struct vetter *vetter, struct placed_mark *mark, bool may_be_used)
{
	vetter->news.is_busy = may_be_used &&
			       __atomic_load_n(&mark->state->pass, __ATOMIC_SEQ_CST) &&
			       timestamp_boot() < mark->passed_at + PASS_USEC;
	if (!vetter->news.is_busy)
		__atomic_store_n(&mark->state->pass, PASS_NONE, __ATOMIC_SEQ_CST);
	vetter->news.is_mappable = __atomic_load_n(&mark->state->is_mappable, __ATOMIC_SEQ_CST);
}

static void mark_keep(struct hosted *hosted, struct placed_mark *mark,
		      const struct vet_action *action)
{
	json_t *members;

	mark->state->wait_until = 0;
	if (!hosted)
		return;
	members = members_about(mark->members, action);
	json_object_del(members, "arguments");
	json_object_update_new(members, json_pack("{ss ss si}", "verdict", "deny", "reason",
						  "held-back", "count", 1));
	hosted->refusals++;
	audit_record(hosted, "access", members);
}

/* A change that was parked relies on an active mark, and will have its own verdict. */
static bool mark_is_needed(const struct vetter *vetter, const struct placed_mark *mark)
{
	vec_foreach(change, &vetter->daemon->vetting->changes)
		if ((*change)->waiter.parked && ((*change)->marks[CHANGE_TARGET] == mark ||
						 (*change)->marks[CHANGE_SOURCE] == mark))
			return true;
	return false;
}

static void action_apply(struct vetter *vetter, struct hosted *hosted,
			 const struct vet_action *action)
{
	struct daemon *daemon = vetter->daemon;
	struct placed_mark *mark = marks_find(&daemon->vetting->marks, &action->mark);

	if (mark && !vetter_owns(vetter, mark))
		mark = NULL;
	vetter->news.is_busy = action->verb == VET_ASK;
	vetter->news.is_mappable = false;
	if (action->change) {
		action_decide(vetter, action);
	} else if (action->verb == VET_ASK) {
		vetter->news.is_busy =
			action_raise(hosted, action, mark ? mark->members : NULL, NULL) < 0;
		if (mark)
			mark->state->wait_until = 0;
	} else if (action->verb == VET_WITHDRAW && hosted) {
		desk_withdraw_change(hosted, action->subject);
	} else if (action->verb == VET_CLOSE && mark) {
		mark_close(vetter, mark, hosted && hosted->phase == HOSTED_RUNNING);
	} else if (action->verb == VET_KEEP && mark) {
		mark_keep(hosted, mark, action);
	} else if (action->verb == VET_SETTLE && mark && !mark_is_needed(vetter, mark)) {
		marks_settle(mark);
		vetter_sweep_soon(daemon);
	}
}

int action_run(struct daemon *daemon, const struct ucred *caller, const char *session,
	       const struct vet_action *action, json_t **reply, struct diag *diag)
{
	struct vetter *vetter = vetter_find(daemon, session);
	struct hosted *hosted;
	int r;

	if (!vetter || vetter->launcher != caller->pid || vetter->uid != caller->uid ||
	    !pidfd_is_alive(vetter->pidfd))
		return diag_set(diag, -ESRCH, "the caller vets nothing for session '%.80s'",
				session);
	hosted = hosted_find(daemon, 0, vetter->id);
	r = vetter_set_journal(vetter, action->journal, diag);
	if (r < 0)
		return r;
	if (action->verb == VET_DONE && !hosted) {
		vetter_finish(vetter);
		*reply = json_object();
		return 0;
	}
	action_apply(vetter, hosted, action);
	change_offer_waiting(daemon);
	vetter->news.has_grants = hosted && hosted->grants.given.count;
	*reply = vet_news_to_json(&vetter->news);
	vet_news_clear(&vetter->news);
	return 0;
}
