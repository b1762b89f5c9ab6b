#include "daemon/audit/audit.h"

#include "daemon/audit/refusals.h"

static const char *const caused_events[] = { "access", "lookup", "limit", "lost" };

json_t *tool_report(struct hosted *hosted, const struct request *request)
{
	/* What has happened so far belongs to the calls that were open so far. */
	vec_foreach(inner, &hosted->daemon->sessions)
		if ((*inner)->kernel.id && hosted_encloses(hosted, *inner))
			audit_flush(*inner);

	if (request->phase == TOOL_END)
		return tool_calls_end(&hosted->tools, request->tool_use_id);
	if (request->phase == TOOL_START)
		tool_calls_start(&hosted->tools, request->tool_use_id, request->alone);
	else
		tool_calls_clear(&hosted->tools);
	return json_object();
}

void tool_label(const struct hosted *hosted, json_t *members)
{
	if (json_object_get(members, "tool_use_id") || json_object_get(members, "tool_use_ids"))
		return;
	while (hosted && !tool_calls_label(&hosted->tools, members))
		hosted = hosted->parent;
}

void tool_observe(struct hosted *hosted, json_t *record)
{
	if (name_index(caused_events, json_member_text(record, "event")) < 0)
		return;
	tool_label(hosted, record);
	/* An agent in a nested session hears of its own refusals, and its parent then does not. */
	for (; hosted; hosted = hosted->tools.hooked ? NULL : hosted->parent)
		tool_calls_note(&hosted->tools, record);
}
