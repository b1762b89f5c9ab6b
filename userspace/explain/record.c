#include "explain/record.h"

#include "base/buf.h"
#include "base/escape.h"
#include "base/timestamp.h"
#include "explain/text.h"

/* Takes a text over, and adds it between two others. */
static void add(struct buf *out, const char *before, char *text, const char *after)
{
	buf_addf(out, "%s%s%s", before, text, after);
	free(text);
}

static void add_caller_and_cause(struct buf *out, const struct caller *caller,
				 const struct cause *cause, const struct access_record *refusal)
{
	if (*caller->program) {
		add(out, " for ", escape_terminal(caller->program), "");
		buf_addf(out, "[%d]", caller->pid);
	}
	add(out, ": ", cause_text(cause, refusal), "");
}

static void add_access(struct buf *out, const struct access_record *refusal, uint64_t count)
{
	add(out, refusal->verdict == VERDICT_ALLOW ? "let through " : "refused ",
	    access_text(&refusal->access), "");
	if (count > 1)
		buf_addf(out, " (%" PRIu64 " times)", count);
	add_caller_and_cause(out, &refusal->caller, &refusal->cause, refusal);
}

static void add_relayed(struct buf *out, const struct access *access, uint64_t count)
{
	if (!access->target) {
		buf_addf(out, "requests relayed but not recorded: %" PRIu64, count);
		return;
	}
	add(out, "relayed ", access_text(access), "");
	if (count > 1)
		buf_addf(out, " (%" PRIu64 " times)", count);
}

static void add_request(struct buf *out, const struct request *request)
{
	buf_addf(out, "request %" PRIu64 " ", request->id);
	if (!request->outcome) {
		add(out, "raised: ", access_text(&request->access), "");
		add_caller_and_cause(out, &request->caller, &request->cause, NULL);
		return;
	}
	buf_add_str(out, outcome_names[request->outcome]);
	if (request->scope)
		buf_addf(out, " (%s)", scope_names[request->scope]);
	if (request->ending == ENDING_ANSWER)
		buf_addf(out, " by uid %u", request->by.uid);
	else if (request->ending)
		buf_addf(out, " (%s)", ending_names[request->ending]);
	if (request->by.via)
		add(out, " via ", escape_terminal(request->by.via), "");
	buf_addf(out, " after %.1f s", (double)request->waited / USEC_PER_SEC);
	add(out, ": ", access_text(&request->access), "");
}

static void add_grant(struct buf *out, const char *verb, const struct grant *grant)
{
	add(out, verb, grant_text(grant), "");
	if (!streq(grant->source, "grant"))
		add(out, " (", escape_terminal(grant->source), ")");
}

static void add_managed(struct buf *out, const struct managed_status *file)
{
	if (file->error) {
		add(out, "", escape_terminal(file->error),
		    file->in_force ? " (the last good one stays in force)" :
				     " (no session starts)");
		return;
	}
	add(out, "", escape_terminal(file->file),
	    !file->in_force ? " was removed" :
	    file->monitor   ? " is monitored" :
			      " is in force");
	if (file->bundle.name)
		buf_addf(out, ", serial %" PRIu64, file->bundle.serial);
}

/* Returns the guarantees that the event has lost, or NULL. */
static const struct strv *add_event(struct buf *out, const struct record *record)
{
	switch (record->event) {
	case RECORD_SESSION_START:
		add(out, "started in ", escape_terminal(record->start.description.workspace), "");
		add(out, ": ", words_text(&record->start.description.command), "");
		return &record->start.description.lost;
	case RECORD_SESSION_END:
		buf_addf(out, "ended: %s", end_reason_names[record->end_reason]);
		break;
	case RECORD_ACCESS:
		add_access(out, &record->refusal, record->count);
		break;
	case RECORD_MANAGED:
		add_managed(out, &record->managed);
		break;
	case RECORD_REQUEST:
		add_request(out, &record->request);
		return &record->request.lost;
	case RECORD_GRANT:
		add_grant(out, "granted ", &record->grant);
		if (record->grant.expires)
			add(out, " until ", time_text(record->grant.expires), "");
		return &record->grant.lost;
	case RECORD_REVOKE:
		add_grant(out,
			  record->revocation == REVOKED_ON_EXPIRY ? "grant expired: " : "revoked ",
			  &record->grant);
		break;
	case RECORD_MODE:
		buf_addf(out, "mode set to %s", session_mode_names[record->mode]);
		break;
	case RECORD_LIMIT:
		add(out, "", limit_text(record), "");
		break;
	case RECORD_LOOKUP:
		add(out, "kept the lookup of ", escape_terminal(record->looked_up),
		    " on this machine");
		break;
	case RECORD_LOST:
		buf_addf(out, "refusals enforced but not recorded: %" PRIu64 " (%s)", record->count,
			 loss_names[record->loss]);
		break;
	case RECORD_RELAYED:
		add_relayed(out, &record->relayed, record->count);
		break;
	default:
		add(out, "", escape_terminal(record->unknown_event), "");
	}
	return NULL;
}

char *record_text(const struct record *record)
{
	const struct identity *session = &record->session;
	const struct strv *lost;
	struct buf out = { 0 };

	add(&out, "", session_text(&session->self), "");
	vec_foreach(parent, &session->parents)
		add(&out, parent == session->parents.at ? " (in " : " > ", session_text(parent),
		    "");
	buf_add_str(&out, session->parents.count ? ") " : " ");
	lost = add_event(&out, record);
	add(&out, "", tool_label_text(&record->tools), "");
	for (size_t i = 0; lost && i < lost->count; i++)
		add(&out, " [guarantee lost to ", escape_terminal(lost->at[i]), "]");
	return buf_take(&out);
}
