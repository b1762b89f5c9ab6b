#include "daemon/audit/relayed.h"

#include "base/timestamp.h"

#define RECENT_MAX 32
#define SWEEP_USEC (10 * USEC_PER_SEC)
/* Each budget holds RELAYED_BURST records, and gains one in this time. */
#define RECORD_USEC (USEC_PER_SEC / 2)

void relayed_describe_in(const struct session *session, const struct relayed *relayed,
			 struct access *access, struct cause *cause)
{
	relayed_describe(relayed, access, cause);
	if (session->parent && cause->layer == CAUSE_OWN) {
		cause->layer = CAUSE_PARENT;
		cause->layer_session = xstrdup(session_outermost(session)->id);
	}
}

static bool records_are_alike(const struct record *a, const struct record *b)
{
	const struct access *of_a = a->event == RECORD_RELAYED ? &a->relayed : &a->refusal.access;
	const struct access *of_b = b->event == RECORD_RELAYED ? &b->relayed : &b->refusal.access;

	return a->event == b->event && streq(of_a->target, of_b->target) &&
	       of_a->class == of_b->class &&
	       streq(of_a->credential ?: "", of_b->credential ?: "") &&
	       (a->event == RECORD_RELAYED ||
		(a->refusal.reason == b->refusal.reason &&
		 streq(a->refusal.cause.why ?: "", b->refusal.cause.why ?: "")));
}

static enum relayed_budget budget_of(const struct record *record)
{
	if (record->event != RECORD_RELAYED)
		return BUDGET_REFUSALS;
	return startswith(record->relayed.target, "GET ") ||
			       startswith(record->relayed.target, "HEAD ") ?
		       BUDGET_READS :
		       BUDGET_CHANGES;
}

/* Nested sessions share the outermost one's budgets, or each new one would bring its own. */
static bool budget_take(struct audit *audit, const struct session *session,
			enum relayed_budget budget)
{
	uint64_t *until = &audit_of(audit, session_outermost(session))->relayed.spent[budget];
	uint64_t now = timestamp_boot(), next = MAX(*until, now) + RECORD_USEC;

	if (next > now + RELAYED_BURST * RECORD_USEC)
		return false;
	*until = next;
	return true;
}

static void recent_log(struct audit *audit, struct session *session, struct record *recent)
{
	if (recent->count)
		audit_record(audit, session, recent);
	recent->count = 0;
}

static void recent_drop(struct audit *audit, struct session *session, size_t index)
{
	struct records *recent = &audit_of(audit, session)->relayed.recent;

	recent_log(audit, session, &recent->at[index]);
	record_clear(&recent->at[index]);
	vec_remove(recent, index);
}

static void omitted_log(struct audit *audit, struct session *session)
{
	uint64_t *omitted = audit_of(audit, session)->relayed.omitted;

	recent_log(audit, session,
		   &(struct record){ .event = RECORD_RELAYED, .count = omitted[true] });
	recent_log(audit, session,
		   &(struct record){
			   .event = RECORD_LOST, .count = omitted[false], .loss = LOSS_OVERFLOW });
	omitted[true] = omitted[false] = 0;
}

void relayed_flush(struct audit *audit, struct session *session)
{
	while (audit_of(audit, session)->relayed.recent.count)
		recent_drop(audit, session, 0);
	omitted_log(audit, session);
}

void relayed_flush_all(struct audit *audit)
{
	sessions_foreach(session, audit->sessions)
		if (session->entry.id)
			relayed_flush(audit, session);
}

static void on_sweep(void *context)
{
	relayed_flush_all(context);
}

static void record_fill(const struct session *session, const struct relayed *relayed,
			struct record *ret)
{
	struct access_record *refusal = &ret->refusal;
	struct cause unused;

	memset(ret, 0, sizeof(*ret));
	ret->count = 1;
	ret->event = relayed->is_allowed ? RECORD_RELAYED : RECORD_ACCESS;
	if (relayed->is_allowed) {
		relayed_describe(relayed, &ret->relayed, &unused);
		codec_clear(&cause_codec, &unused);
		return;
	}
	relayed_describe_in(session, relayed, &refusal->access, &refusal->cause);
	refusal->caller.program = xstrdup("");
	refusal->verdict = VERDICT_DENY;
	refusal->reason = relayed->reason;
}

static void record_take(struct audit *audit, struct session *session, const struct record *record)
{
	struct relayed_counts *counts = &audit_of(audit, session)->relayed;
	bool is_allowed = record->event == RECORD_RELAYED;

	timer_within(&audit->relayed_sweep, SWEEP_USEC, on_sweep, audit);
	vec_foreach(recent, &counts->recent) {
		if (records_are_alike(recent, record)) {
			recent->count++;
			return;
		}
	}
	if (!budget_take(audit, session, budget_of(record))) {
		counts->omitted[is_allowed]++;
		return;
	}
	if (counts->recent.count == RECENT_MAX)
		recent_drop(audit, session, 0);
	recent_log(audit, session, records_add(&counts->recent, record));
}

void relayed_log(struct audit *audit, struct session *session, const struct relayed *relayed)
{
	_cleanup_(record_clear) struct record record;

	record_fill(session, relayed, &record);
	record_take(audit, session, &record);
}

/* Any process of the session can report this, so it chooses nothing but the file. */
void relayed_log_blocked(struct audit *audit, struct session *session,
			 const struct tool_report *report)
{
	struct record record = { .event = RECORD_ACCESS, .count = 1 };

	record.refusal = (struct access_record){
		.caller.program = "",
		.access = { report->blocked_write ? CLASS_WRITE : CLASS_READ, report->blocked,
			    .operation = OP_OPEN },
		.verdict = VERDICT_DENY,
		.reason = REASON_FILE_TOOL,
		.cause = { CAUSE_BUILT_IN, NULL, (char *)reason_names[REASON_FILE_TOOL], "built-in",
			   "this is for the agent alone, and not for its tools" },
	};
	record_take(audit, session, &record);
}
