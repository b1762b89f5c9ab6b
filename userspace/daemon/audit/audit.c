#include "daemon/audit/audit.h"

#include "daemon/audit/event.h"
#include "daemon/session/layers.h"

void audit_label(struct audit *audit, const struct session *session, struct tool_label *ret)
{
	while (session && !tool_calls_label(&audit_of(audit, session)->tools, ret))
		session = session->parent;
}

uint64_t audit_record(struct audit *audit, struct session *session, const struct record *given)
{
	bool is_caused = given->event == RECORD_ACCESS || given->event == RECORD_LOOKUP ||
			 given->event == RECORD_LIMIT || given->event == RECORD_LOST ||
			 given->event == RECORD_RELAYED;
	struct session_name parents[SESSION_MAX_DEPTH];
	struct tool_label label = { 0 };
	struct record record = *given;
	uint64_t seq;

	record.session = session_identity(session, parents);
	/* Outside all sessions, a refusal belongs to the user who ran the program. */
	if (session == &audit->sessions->outside)
		record.session.uid = given->session.uid;
	if (is_caused && !record.tools.id && !record.tools.ids.count) {
		audit_label(audit, session, &label);
		record.tools = label;
	}
	if (record_is_refusal(&record) || record.event == RECORD_LOST)
		session->refusals += record.count;
	if (record.event != RECORD_SESSION_START && record.event != RECORD_SESSION_END)
		session->is_eventful = true;
	for (struct session *at = session->parent; at; at = at->parent)
		at->is_eventful = true;

	/* An agent in a nested session hears of its own refusals, and its parent then does not. */
	for (const struct session *at = session; at;
	     at = audit_of(audit, at)->tools.hooked ? NULL : at->parent)
		tool_calls_note(&audit_of(audit, at)->tools, &record);
	seq = log_write(audit->log, &record);
	codec_clear(&tool_label_codec, &label);
	return seq;
}

uint64_t audit_session_start(struct audit *audit, struct session *session)
{
	struct record record = { .event = RECORD_SESSION_START,
				 .start = { session->description,
					    .mode = session->tables.current.mode } };

	memcpy(record.start.defaults, session->policies.layers[LAYER_OWN].defaults,
	       sizeof(record.start.defaults));
	return audit_record(audit, session, &record);
}

void audit_forget(struct audit *audit, const struct session *session)
{
	struct session_audit *own = audit_of(audit, session);

	tool_calls_clear(&own->tools);
	records_clear(&own->relayed.recent);
	for (size_t i = 0; i < TALLY_REPEATS; i++)
		record_free(own->repeats[i].first);
	*own = (struct session_audit){ 0 };
}

/* Grants come after a layer's other rules, so the number of a rule that refuses never changes. */
bool audit_describe(const struct audit *audit, const struct session *session,
		    const struct event *event, size_t size, struct record *ret,
		    struct target *target)
{
	const struct naming naming = { audit->mounts, session->description.workspace ?: "/", NULL };
	struct layer layer;

	*ret = (struct record){ .event = RECORD_ACCESS, .count = 1 };
	if (!session_base_layer(session, event->refusal.layer, event->boot_time / 1000, &layer) ||
	    !event_describe(event, size, &layer, naming, &ret->refusal, target))
		return false;
	if (session == &audit->sessions->outside) {
		ret->session.uid = event->refusal.numbers[0];
		ret->refusal.reason =
			layer.kind == LAYER_MANAGED ? REASON_REQUIRE : ret->refusal.reason;
	}
	return true;
}

bool audit_describe_ask(struct audit *audit, const struct session *session,
			const struct ask_event *event, struct request *ret, struct target *target)
{
	struct record record;

	if (!audit_describe(audit, session, &event->event, sizeof(*event), &record, target))
		return false;
	*ret = (struct request){ .caller = record.refusal.caller,
				 .access = record.refusal.access,
				 .cause = record.refusal.cause };
	event_arguments(event, &ret->arguments);
	/* The request may be raised when the tool call has ended. */
	audit_label(audit, session, &ret->tools);
	return true;
}
