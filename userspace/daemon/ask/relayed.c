#include "daemon/ask/relayed.h"

#include <sodium.h>

#include "base/timestamp.h"
#include "daemon/audit/relayed.h"

#define ANSWERS_PER_SESSION 1024

/* The digest covers the true path, of which the target may hide a part. */
static void subject_of(const struct relayed *relayed, struct relayed_subject *ret)
{
	_cleanup_free_ char *text =
		xasprintf("%zu %zu %zu %" PRIu32 " %s%s%s%.*s", strlen(relayed->credential),
			  strlen(relayed->method), strlen(relayed->host), relayed->port,
			  relayed->credential, relayed->method, relayed->host,
			  (int)relayed_path_length(relayed), relayed->path ?: "");

	crypto_generichash(ret->digest, sizeof(ret->digest), (const void *)text, strlen(text), NULL,
			   0);
}

static bool subjects_are_equal(const struct relayed_subject *a, const struct relayed_subject *b)
{
	return memcmp(a->digest, b->digest, sizeof(a->digest)) == 0;
}

/* An answer holds for its session and those nested in it. A "no" wins. */
static enum outcome outcome_remembered(const struct requests *requests,
				       const struct session *session,
				       const struct relayed_subject *subject)
{
	enum outcome outcome = OUTCOME_PENDING;

	for (const struct session *at = session; at; at = at->parent)
		vec_foreach(known, &requests->relayed[at->entry.slot])
			if (subjects_are_equal(&known->subject, subject) &&
			    outcome != OUTCOME_DENIED)
				outcome = known->outcome;
	return outcome;
}

uint64_t requests_ask_relayed(struct requests *requests, struct session *session,
			      const struct relayed *relayed, struct relayed_answer *ret)
{
	_cleanup_(request_detail_clear) struct request_detail detail = { 0 };
	uint64_t id = log_store_next_seq(requests->audit->log->store);
	struct request *request = &detail.request;
	enum outcome outcome;

	/* Nobody could tell what they approve from the start of a path. */
	*ret = (struct relayed_answer){ false, REASON_CANNOT_WAIT };
	if (!relayed->method || relayed_path_length(relayed) > RELAYED_PATH_MAX)
		return 0;
	subject_of(relayed, &detail.relayed);
	outcome = outcome_remembered(requests, session, &detail.relayed);
	*ret = outcome ? request_outcome_for_relay(outcome) :
			 (struct relayed_answer){ false, REASON_NO_APPROVER };
	if (outcome || !requests_may_ask(requests, session))
		return 0;

	relayed_describe_in(session, relayed, &request->access, &request->cause);
	request->caller.program = xstrdup("");
	audit_label(requests->audit, session, &request->tools);
	vec_push(&request->scopes, SCOPE_ONCE);
	vec_push(&request->scopes, SCOPE_SESSION);
	ret->reason = REASON_TOO_MANY_REQUESTS;
	/* With its own id as the digest, nothing joins it. */
	return requests_raise(requests, session, id, &detail, NULL) < 0 ? 0 : id;
}

void requests_withdraw_relayed(struct requests *requests, uint64_t id)
{
	vec_foreach(entry, &requests->queue.entries)
		if ((*entry)->id == id)
			queue_end(&requests->queue, timestamp_boot(), *entry, OUTCOME_CANCELLED,
				  ENDING_CALLER_GONE);
}

int requests_remember_relayed(struct requests *requests, const struct queue_entry *entry,
			      const struct answer *answer, struct diag *diag)
{
	struct relayed_outcomes *known = &requests->relayed[entry->session->entry.slot];
	const struct relayed_outcome kept = { entry->detail->relayed,
					      answer->approve ? OUTCOME_APPROVED : OUTCOME_DENIED };

	if (answer->scope == SCOPE_ONCE)
		return 0;
	if (known->count < ANSWERS_PER_SESSION)
		vec_push(known, kept);
	else if (answer->approve)
		return diag_fix(diag,
				diag_set(diag, -EDQUOT, "the session holds %d such answers already",
					 ANSWERS_PER_SESSION),
				"approve it once, and add an 'allow' rule to the credential");
	vec_foreach(each, &requests->queue.entries) {
		struct queue_entry *other = *each;

		if (other != entry && request_is_relayed(&other->detail->request) &&
		    session_encloses(entry->session, other->session) &&
		    subjects_are_equal(&other->detail->relayed, &kept.subject))
			queue_end(&requests->queue, timestamp_boot(), other,
				  answer->approve ? OUTCOME_APPROVED : OUTCOME_CANCELLED,
				  answer->approve ? ENDING_GRANT : ENDING_POLICY);
	}
	return 0;
}
