#include "daemon/vet/action.h"

#include "base/pidfd.h"
#include "base/timestamp.h"
#include "daemon/vet/change.h"

/* How long a thread may take to use its pass. One that is later asks again. */
#define PASS_USEC (2 * USEC_PER_SEC)

/*
 * Describes a change by what the kernel said of it, which a restart may have lost, and by what the
 * launcher adds. The result borrows from both.
 */
static struct request request_about(const struct request *known, const struct vet_action *action)
{
	struct request request =
		known && known->access.target ?
			*known :
			(struct request){ .access.class = CLASS_WRITE,
					  .cause = { .rule = "vet", .source = "vet" } };
	struct cause *cause = &request.cause;

	request.access.target = action->target;
	request.change = action->lines;
	*cause = (struct cause){ CAUSE_VET, NULL, action->rule ?: cause->rule,
				 action->source ?: cause->source, action->why ?: cause->why };
	return request;
}

static int action_raise(struct vetting *vetting, struct session *session,
			const struct vet_action *action, const struct request *known,
			const struct change *change)
{
	const struct request request = request_about(known, action);

	if (!session)
		return -ESRCH;
	return requests_raise_change(vetting->requests, session, &request, action->subject,
				     change ? &change->waiter : NULL,
				     change ? answer_digest(&change->event) : 0);
}

static void action_decide(struct vetter *vetter, const struct vet_action *action)
{
	struct change *change = change_find(vetter, action->change);

	if (!change)
		return;
	if (action->verb == VET_PASS) {
		change_pass(change);
	} else if (action->verb == VET_AGAIN) {
		/* A launcher that answers is not in the middle of a copy. */
		if (change->event.change.names[CHANGE_TARGET].pass == PASS_AGAIN)
			change->marks[CHANGE_TARGET]->state->may_be_copied = false;
		change_refuse(change, REASON_POLICY);
	} else if (action->verb == VET_ASK && change_park(change) &&
		   action_raise(vetter->vetting, change->session, action, &change->about, change) ==
			   0) {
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
	__atomic_store_n(&mark->state->may_be_copied, true, __ATOMIC_SEQ_CST);
	vetter->news.is_mappable = __atomic_load_n(&mark->state->is_mappable, __ATOMIC_SEQ_CST);
}

static void mark_keep(struct vetting *vetting, struct session *session, struct placed_mark *mark,
		      const struct vet_action *action)
{
	const struct request about = request_about(&mark->about, action);

	mark->state->wait_until = 0;
	if (session)
		audit_record(
			vetting->audit, session,
			&(struct record){ .event = RECORD_ACCESS,
					  .tools = about.tools,
					  .count = 1,
					  .refusal = { about.caller, about.access, VERDICT_DENY,
						       REASON_HELD_BACK, .cause = about.cause } });
}

/* A change that was parked relies on an active mark, and will have its own verdict. */
static bool mark_is_needed(const struct vetter *vetter, const struct placed_mark *mark)
{
	vec_foreach(change, &vetter->vetting->changes)
		if ((*change)->waiter.parked && ((*change)->marks[CHANGE_TARGET] == mark ||
						 (*change)->marks[CHANGE_SOURCE] == mark))
			return true;
	return false;
}

static void action_apply(struct vetter *vetter, struct session *session,
			 const struct vet_action *action)
{
	struct vetting *vetting = vetter->vetting;
	struct placed_mark *mark = marks_find(&vetting->marks, &action->mark);

	if (mark && !vetter_owns(vetter, mark))
		mark = NULL;
	vetter->news.is_busy = action->verb == VET_ASK;
	vetter->news.is_mappable = false;
	if (action->change) {
		action_decide(vetter, action);
	} else if (action->verb == VET_ASK) {
		vetter->news.is_busy = action_raise(vetting, session, action,
						    mark ? &mark->about : NULL, NULL) < 0;
		if (mark)
			mark->state->wait_until = 0;
	} else if (action->verb == VET_WITHDRAW && session) {
		requests_withdraw_change(vetting->requests, session, action->subject);
	} else if (action->verb == VET_CLOSE && mark) {
		mark_close(vetter, mark, session && session->phase == SESSION_RUNNING);
	} else if (action->verb == VET_KEEP && mark) {
		mark_keep(vetting, session, mark, action);
	} else if (action->verb == VET_SETTLE && mark && !mark_is_needed(vetter, mark)) {
		marks_settle(mark);
		vetting_sweep_soon(vetting);
	}
}

int action_run(struct vetting *vetting, const struct ucred *caller, const char *id,
	       const struct vet_action *action, struct vet_news *ret, struct diag *diag)
{
	struct vetter *vetter = vetter_find(vetting, id);
	struct session *session;
	int r;

	/* A connection or a pid can outlive the launcher, whose pidfd is then closed. */
	if (!vetter || vetter->launcher.pid != caller->pid || vetter->uid != caller->uid ||
	    !pidfd_is_alive(vetter->launcher.pidfd))
		return diag_set(diag, -ESRCH, "the caller vets nothing for session '%.80s'", id);
	session = vetter_session(vetter);
	r = vetter_set_journal(vetter, action->journal, diag);
	if (r < 0)
		return r;
	if (action->verb == VET_DONE && !session) {
		vetter_finish(vetter);
		return 0;
	}
	action_apply(vetter, session, action);
	change_offer_waiting(vetting);
	vetter->news.has_grants = session && session->grants.count;
	*ret = vetter->news;
	vetter->news = (struct vet_news){ 0 };
	return 0;
}
