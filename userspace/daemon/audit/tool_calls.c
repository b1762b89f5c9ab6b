#include "daemon/audit/tool_calls.h"

static struct tool_news news_take(struct tool_news *news)
{
	struct tool_news taken = *news;

	*news = (struct tool_news){ 0 };
	return taken;
}

static void news_clear(struct tool_news *news)
{
	records_clear(&news->refusals);
	*news = (struct tool_news){ 0 };
}

static void news_add(struct tool_news *news, const struct record *record)
{
	const struct access *access = &record->refusal.access;

	if (record->event == RECORD_LOST)
		news->lost += record->count;
	if (!record_is_refusal(record) || record->refusal.quiet)
		return;
	vec_foreach(kept, &news->refusals) {
		if (kept->refusal.access.class == access->class &&
		    streq(kept->refusal.access.target, access->target)) {
			kept->count += record->count;
			kept->refusal.earlier = false;
			return;
		}
	}
	if (news->refusals.count < TOOL_REFUSALS_MAX)
		records_add(&news->refusals, record);
	else
		news->omitted += record->count;
}

static void calls_close(struct tool_calls *calls, struct tool_call *call)
{
	news_clear(&call->news);
	free(call->id);
	vec_remove(&calls->open, call - calls->open.at);
}

static struct tool_call *calls_find(const struct tool_calls *calls, const char *id)
{
	vec_foreach(call, &calls->open)
		if (id && streq(call->id, id))
			return call;
	return NULL;
}

void tool_calls_start(struct tool_calls *calls, const char *id, bool alone)
{
	struct tool_call *last = calls->open.count ? &calls->open.at[calls->open.count - 1] : NULL;
	struct tool_news inherited = { 0 };

	calls->hooked = true;
	news_clear(&calls->unnamed);
	if (!id || calls_find(calls, id))
		return;
	if (last && last->alone) {
		inherited = news_take(&last->news);
		calls_close(calls, last);
	} else if (last && calls->open.count == TOOL_CALLS_MAX) {
		calls_close(calls, calls->open.at);
	}
	vec_foreach(record, &inherited.refusals)
		record->refusal.earlier = true;
	vec_push(&calls->open, (struct tool_call){ xstrdup(id), alone, inherited });
}

struct tool_news tool_calls_end(struct tool_calls *calls, const char *id)
{
	struct tool_call *call = calls_find(calls, id);
	struct tool_news news = news_take(call ? &call->news : &calls->unnamed);

	news.started = call;
	calls->hooked = true;
	news_clear(&calls->unnamed);
	if (call)
		calls_close(calls, call);
	return news;
}

void tool_calls_clear(struct tool_calls *calls)
{
	while (calls->open.count)
		calls_close(calls, calls->open.at);
	vec_clear(&calls->open);
	news_clear(&calls->unnamed);
}

bool tool_calls_label(const struct tool_calls *calls, struct tool_label *ret)
{
	vec_foreach(call, &calls->open)
		if (calls->open.count == 1)
			ret->id = xstrdup(call->id);
		else
			strv_add(&ret->ids, call->id);
	return calls->open.count;
}

void tool_calls_note(struct tool_calls *calls, const struct record *record)
{
	news_add(&calls->unnamed, record);
	vec_foreach(call, &calls->open)
		news_add(&call->news, record);
}
