#include "cli/common/answer.h"

#include "client/client.h"
#include "config/layers/grants.h"
#include "explain/offer.h"
#include "explain/text.h"

#define ID_MAX_DIGITS 20

bool answer_read_id(const char *text, uint64_t *ret)
{
	size_t digits = strspn(text, "0123456789");

	*ret = strtoull(text, NULL, 10);
	return digits && digits <= ID_MAX_DIGITS && !text[digits];
}

enum scope answer_read_scope(const char *word)
{
	return MAX(name_index(scope_names, word), SCOPE_NONE);
}

static int refuse_scope(const struct request *request, enum scope scope, struct diag *diag)
{
	_cleanup_(buf_clear) struct buf offered = { 0 };

	for (size_t i = SCOPE_ONCE; i < SCOPE_COUNT; i++)
		if (offer_includes(request, i))
			buf_addf(&offered, "%s%s", offered.count ? ", " : "", scope_names[i]);
	diag_set(diag, -EINVAL, "request %" PRIu64 " cannot be approved with the scope '%s'",
		 request->id, scope_names[scope]);
	return diag_fix(diag, -EINVAL, "use one of its scopes: %s", offered.at ?: "none");
}

struct end_search {
	uint64_t id;
	char *end;
};

static void consider_end(const struct record *record, void *context)
{
	struct end_search *search = context;

	if (record->event == RECORD_REQUEST && record->request.id == search->id &&
	    record->request.outcome) {
		free(search->end);
		search->end = request_end_text(&record->request);
	}
}

/* The daemon remembers only the latest requests, and the log has the others. */
static int explain_unknown(uint64_t id, struct diag *diag)
{
	struct end_search search = { .id = id };
	int r = client_read_log(NULL, &(struct log_call){ .event = RECORD_REQUEST }, consider_end,
				&search, diag);
	_cleanup_free_ char *end = search.end;

	if (end)
		return diag_set(diag, -EALREADY, "request %" PRIu64 " has already ended: %s", id,
				end);
	if (r < 0)
		return r;
	diag_set(diag, -ESRCH, "you have no request %" PRIu64, id);
	return diag_fix(diag, -ESRCH, "'cordon requests' lists those that are pending");
}

/* request is NULL for a "no", which needs nothing of it. */
static int answer_send(const struct request *request, const struct answer *answer,
		       struct request *ended, struct diag *diag)
{
	_cleanup_free_ char *directory = request ? offer_directory(request) : NULL;
	struct call call = { METHOD_ANSWER, .answer = *answer };
	_cleanup_(strv_clear) struct strv lost = { 0 };
	_cleanup_(reply_clear) struct reply reply;
	int r;

	if (request)
		offer_list_losses(request, &lost);
	call.answer.directory = directory;
	call.answer.lost = lost;
	r = client_call(&call, &reply, diag);
	if (r == 0)
		codec_copy(&request_codec, &reply.ended, ended);
	return r == -ESRCH ? explain_unknown(answer->id, diag) : r;
}

static int for_each_grant(const struct request *request, typeof(grants_save) *act,
			  struct diag *diag)
{
	if (!request->grants.count)
		return diag_set(diag, -EPROTO, "the request names nothing to grant");
	vec_foreach(class, &request->grants) {
		_cleanup_free_ char *text = NULL;

		if (offer_rule_text(request, *class, &text, diag) < 0 ||
		    act(request->workspace, *class, text, diag) < 0)
			return -EINVAL;
	}
	return 0;
}

/* Puts what became of the request in front of a message, whose place and fix stay. */
static int explain_unsaved(uint64_t id, const char *state, struct diag *diag)
{
	_cleanup_free_ char *cause = diag->message;

	diag->message = xasprintf("request %" PRIu64 " %s: %s", id, state, cause);
	return -EINVAL;
}

static int approve(const struct request *request, const struct answer *answer,
		   struct request *ended, struct diag *diag)
{
	bool saves = answer->scope == SCOPE_ALWAYS;
	int r;

	if (answer->scope && !offer_includes(request, answer->scope))
		return refuse_scope(request, answer->scope, diag);
	if (saves && for_each_grant(request, grants_check, diag) < 0) {
		if (!diag->fix)
			diag_fix(diag, 0, "approve it for the session instead");
		return explain_unsaved(answer->id, "still waits, as its grant cannot be saved",
				       diag);
	}
	r = answer_send(request, answer, ended, diag);
	if (r == 0 && saves && for_each_grant(request, grants_save, diag) < 0)
		return explain_unsaved(answer->id,
				       "is approved for the session, but its grant was not saved",
				       diag);
	return r;
}

int answer_give(const struct answer *answer, struct request *ended, struct diag *diag)
{
	_cleanup_(reply_clear) struct reply reply = { 0 };
	int r;

	if (!answer->approve)
		return answer_send(NULL, answer, ended, diag);
	r = client_call(&(struct call){ .method = METHOD_REQUESTS }, &reply, diag);
	if (r < 0)
		return r;
	vec_foreach(request, &reply.requests)
		if (request->id == answer->id)
			return approve(request, answer, ended, diag);
	/* Nothing is sent: a request with this id could be raised in between, and go unchecked. */
	return explain_unknown(answer->id, diag);
}
