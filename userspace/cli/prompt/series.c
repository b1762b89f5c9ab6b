#include "cli/prompt/series.h"

#include "base/timestamp.h"
#include "cli/common/answer.h"
#include "explain/prompt.h"

/* The process may be the agent itself, so the approval ends at a pause, and in any case soon. */
#define PAUSE_USEC (10 * USEC_PER_SEC)
#define REST_USEC (120 * USEC_PER_SEC)

void series_note_approval(struct series *series, struct request *request)
{
	series_clear(series);
	series->latest = *request;
	*request = (struct request){ 0 };
}

/* An address or a socket may lead to a service of this machine, which no host name opens. */
static bool request_is_for_name(const struct request *request)
{
	const char *target = request->access.target;

	return request->access.class == CLASS_CONNECT && !startswith(target, "unix:") &&
	       *target != '[' && strspn(target, "0123456789.") < strcspn(target, ":");
}

bool series_continues(const struct series *series, const struct request *request)
{
	const struct request *latest = &series->latest;

	return latest->id && request_is_for_name(request) &&
	       request->caller.pid == latest->caller.pid &&
	       request->raised < latest->raised + latest->waited + PAUSE_USEC &&
	       prompt_joins(request, latest);
}

void series_approve_rest(struct series *series)
{
	series->ends = timestamp_monotonic() + REST_USEC;
}

void series_answer(struct series *series, struct request_list *pending)
{
	for (size_t i = pending->count; timestamp_monotonic() < series->ends && i--;) {
		struct request *request = &pending->at[i];
		const struct answer answer = { request->id, true, SCOPE_SESSION, .via = "run" };
		_cleanup_(request_clear) struct request ended = { 0 };
		_cleanup_(diag_clear) struct diag ignored = { 0 };

		if (request->is_watched || !series_continues(series, request) ||
		    answer_give(&answer, &ended, &ignored) < 0)
			continue;
		series->latest.raised = ended.raised;
		series->latest.waited = ended.waited;
		request_clear(request);
		vec_remove(pending, i);
	}
}

void series_clear(struct series *series)
{
	request_clear(&series->latest);
	*series = (struct series){ 0 };
}
