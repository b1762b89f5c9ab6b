#include "daemon/audit/tool_calls.h"

static void call_forget(struct tool_call *call)
{
	json_decref(TAKE_PTR(call->refusals));
	call->omitted = call->lost = 0;
}

static void calls_close(struct tool_calls *calls, struct tool_call *call)
{
	vec_forget(&calls->open, call);
	call_forget(call);
	free(call->id);
	free(call);
}

static struct tool_call *calls_find(const struct tool_calls *calls, const char *id)
{
	vec_foreach(call, &calls->open)
		if (id && streq((*call)->id, id))
			return *call;
	return NULL;
}

static json_int_t count_of(const json_t *record)
{
	return json_integer_value(json_object_get(record, "count"));
}

static bool members_equal(const json_t *a, const json_t *b, const char *key)
{
	return json_equal(json_object_get(a, key), json_object_get(b, key));
}

static void call_add_refusal(struct tool_call *call, json_t *record)
{
	json_t *kept;
	size_t i;

	json_array_foreach(call->refusals, i, kept) {
		if (!members_equal(kept, record, "class") || !members_equal(kept, record, "target"))
			continue;
		json_object_set_new(kept, "count", json_integer(count_of(kept) + count_of(record)));
		if (!json_object_get(record, "earlier"))
			json_object_del(kept, "earlier");
		return;
	}
	if (json_array_size(call->refusals) == TOOL_REFUSALS_MAX) {
		call->omitted += count_of(record);
		return;
	}
	call->refusals = call->refusals ?: json_array();
	json_array_append_new(call->refusals, json_copy(record));
}

static void call_inherit(struct tool_call *call, const struct tool_call *earlier)
{
	json_t *record;
	size_t i;

	json_array_foreach(earlier->refusals, i, record) {
		json_object_set_new(record, "earlier", json_true());
		call_add_refusal(call, record);
	}
	call->omitted += earlier->omitted;
	call->lost += earlier->lost;
}

void tool_calls_start(struct tool_calls *calls, const char *id, bool alone)
{
	struct tool_call *call, *last;

	calls->hooked = true;
	call_forget(&calls->unnamed);
	if (!id || calls_find(calls, id))
		return;

	call = xcalloc(1, sizeof(*call));
	*call = (struct tool_call){ .id = xstrdup(id), .alone = alone };
	last = calls->open.count ? calls->open.at[calls->open.count - 1] : NULL;
	if (last && last->alone) {
		call_inherit(call, last);
		calls_close(calls, last);
	} else if (calls->open.count == TOOL_CALLS_MAX) {
		calls_close(calls, calls->open.at[0]);
	}
	vec_push(&calls->open, call);
}

json_t *tool_calls_end(struct tool_calls *calls, const char *id)
{
	struct tool_call *call = calls_find(calls, id);
	const struct tool_call *told = call ?: &calls->unnamed;
	json_t *reply =
		json_pack("{so sI sI sb}", "refusals", json_incref(told->refusals) ?: json_array(),
			  "omitted", told->omitted, "lost", told->lost, "started", call != NULL);

	calls->hooked = true;
	call_forget(&calls->unnamed);
	if (call)
		calls_close(calls, call);
	return reply;
}

void tool_calls_clear(struct tool_calls *calls)
{
	while (calls->open.count)
		calls_close(calls, calls->open.at[0]);
	vec_clear(&calls->open);
	call_forget(&calls->unnamed);
}

bool tool_calls_label(const struct tool_calls *calls, json_t *record)
{
	json_auto_t *ids = json_array();

	vec_foreach(call, &calls->open)
		json_array_append_new(ids, json_string((*call)->id));
	if (calls->open.count == 1)
		json_object_set(record, "tool_use_id", json_array_get(ids, 0));
	else if (calls->open.count)
		json_object_set(record, "tool_use_ids", ids);
	return calls->open.count;
}

static void call_note(struct tool_call *call, json_t *record)
{
	if (streq(json_member_text(record, "event") ?: "", "lost"))
		call->lost += count_of(record);
	else if (streq(json_member_text(record, "verdict") ?: "", "deny") &&
		 !json_is_true(json_object_get(record, "quiet")))
		call_add_refusal(call, record);
}

void tool_calls_note(struct tool_calls *calls, json_t *record)
{
	call_note(&calls->unnamed, record);
	vec_foreach(call, &calls->open)
		call_note(*call, record);
}
