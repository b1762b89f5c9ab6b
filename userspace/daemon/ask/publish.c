/* Requests as JSON, for approvers and in the log. */
#include "daemon/ask/publish.h"

#include "base/timestamp.h"
#include "daemon/api/server.h"
#include "daemon/audit/audit.h"
#include "daemon/audit/refusals.h"

static json_t *ticket_members(const struct ticket *ticket)
{
	const struct matter *matter = ticket->detail;
	json_t *members = json_pack(
		"{sO}", "workspace",
		json_object_get(hosted_outermost(ticket->claim.session)->description, "workspace"));

	json_object_update(members, matter->inquiry.members);
	json_object_update_new(
		members, json_pack("{sb ss ss sI}", "held", ticket->held, "raised",
				   timestamp_format(matter->raised).text, "expires",
				   timestamp_format(matter->raised + ticket->claim.timeout).text,
				   "count", (json_int_t)ticket->count));
	if (!ticket->outcome)
		return members;
	json_object_update_new(members,
			       json_pack("{ss ss sf}", "outcome", outcome_names[ticket->outcome],
					 "reason", ticket->reason, "waited",
					 (double)(ticket->ended - ticket->raised) / USEC_PER_SEC));
	if (matter->answer)
		json_object_update(members, matter->answer);
	return members;
}

static json_t *ticket_id(const struct ticket *ticket)
{
	return json_sprintf("%llu", (unsigned long long)ticket->claim.id);
}

json_t *desk_describe(const struct ticket *ticket)
{
	json_t *request = json_pack("{so}", "id", ticket_id(ticket));

	json_object_update_new(request, hosted_identity(ticket->claim.session));
	json_object_update_new(request, ticket_members(ticket));
	json_object_set(request, "change", ((struct matter *)ticket->detail)->change.lines);
	return request;
}

/* While a request may lack its end in the log, the envelope says where to start looking. */
void desk_publish(const struct ticket *ticket)
{
	struct hosted *hosted = ticket->claim.session;
	json_auto_t *request = NULL;
	json_t *members = json_pack("{so}", "request", ticket_id(ticket));
	__u64 *oldest = &hosted_envelope(hosted)->oldest_request, pending = 0;

	if (!ticket->outcome)
		tool_label(hosted, ((struct matter *)ticket->detail)->inquiry.members);
	request = desk_describe(ticket);
	if (!*oldest)
		*oldest = ticket->claim.id;
	json_object_update_new(members, ticket_members(ticket));
	audit_record(hosted, "request", members);
	vec_foreach(other, &hosted->daemon->desk->ledger.tickets)
		if (!pending && !(*other)->outcome && (*other)->claim.session == hosted)
			pending = (*other)->claim.id;
	*oldest = pending;
	server_broadcast(hosted->daemon, hosted->kernel.uid, request);
}

/* By id. */
static json_t *orphans_find(const struct hosted *hosted, uint64_t oldest)
{
	struct log_query query = { .uid = hosted->kernel.uid,
				   .after = oldest - 1,
				   .session = hosted->id,
				   .event = "request" };
	json_t *orphans = json_object();

	for (bool more = true; more;) {
		json_auto_t *batch = NULL;
		json_t *record;
		size_t i;

		if (logstore_query(hosted->daemon->log, &query, &batch) < 0)
			break;
		json_array_foreach(json_object_get(batch, "records"), i, record) {
			const char *id = json_member_text(record, "request") ?: "";

			if (json_object_get(record, "outcome"))
				json_object_del(orphans, id);
			else if (streq(json_member_text(record, "session") ?: "", hosted->id))
				json_object_set(orphans, id, record);
		}
		query.after = json_integer_value(json_object_get(batch, "next"));
		more = json_is_true(json_object_get(batch, "more"));
	}
	return orphans;
}

void desk_close_orphans(struct hosted *hosted)
{
	__u64 *oldest = &hosted_envelope(hosted)->oldest_request;
	json_auto_t *orphans = *oldest ? orphans_find(hosted, *oldest) : NULL;
	uint64_t now = timestamp_now();
	const char *id;
	json_t *record;

	json_object_foreach(orphans, id, record) {
		uint64_t raised = now;

		timestamp_parse(json_member_text(record, "raised") ?: "", now, &raised);
		json_object_del(record, "v");
		json_object_del(record, "time");
		json_object_del(record, "seq");
		json_object_update_new(
			record, json_pack("{ss ss sf}", "outcome", outcome_names[OUTCOME_CANCELLED],
					  "reason", "restart", "waited",
					  ((double)now - (double)raised) / USEC_PER_SEC));
		audit_record(hosted, "request", json_incref(record));
	}
	*oldest = 0;
}
