#include "model/request.h"

const char *const scope_names[] = { NULL, "once", "session", "directory", "always" };
const char *const outcome_names[] = { "pending", "approved", "denied", "expired", "cancelled" };
const char *const ending_names[] = { NULL,	    "answer",	   "grant",	  "timeout",
				     "caller-gone", "interrupted", "no-approver", "policy",
				     "changed",	    "session-end", "restart" };

static const struct codec scope_codec = NAME_CODEC(scope_names);
static const struct codec outcome_codec = NAME_CODEC(outcome_names);
static const struct codec ending_codec = NAME_CODEC(ending_names);
static const struct codec scopes_codec = LIST_CODEC(scope_codec);
static const struct codec classes_codec = LIST_CODEC(class_codec);

static const struct codec approver_codec =
	OBJECT_CODEC(approver,
	{ "uid", FIELD(approver, uid), &codec_u32, ALWAYS },
	{ "pid", FIELD(approver, pid), &codec_u32, ALWAYS },
	{ "via", FIELD(approver, via), &codec_text, OPTIONAL },
);

static const struct codec end_codec =
	OBJECT_CODEC(request,
	{ "reason", FIELD(request, ending), &ending_codec, OPTIONAL },
	{ "waited", FIELD(request, waited), &codec_seconds, ALWAYS },
	{ "scope", FIELD(request, scope), &scope_codec, OPTIONAL },
	{ "by", FIELD(request, by), &approver_codec, OPTIONAL },
	{ "lost", FIELD(request, lost), &codec_texts, OPTIONAL },
);

static const struct codec *choose_end(const void *request)
{
	return ((const struct request *)request)->outcome ? &end_codec : NULL;
}

static const struct codec end_choice = { CODEC_CHOICE, .choose = choose_end };

static const struct codec body_codec = OBJECT_CODEC(request,
	{ "workspace", FIELD(request, workspace), &codec_text, ALWAYS },
	{ NULL, FIELD(request, caller), &caller_codec, ALWAYS },
	{ NULL, FIELD(request, access), &access_codec, ALWAYS },
	{ NULL, FIELD(request, cause), &cause_codec, ALWAYS },
	{ "arguments", FIELD(request, arguments), &codec_texts, ALWAYS },
	{ "scopes", FIELD(request, scopes), &scopes_codec, ALWAYS },
	{ "grants", FIELD(request, grants), &classes_codec, ALWAYS },
	{ "held", FIELD(request, held), &codec_flag, ALWAYS },
	{ "raised", FIELD(request, raised), &codec_time, ALWAYS },
	{ "expires", FIELD(request, expires), &codec_time, ALWAYS },
	{ "count", FIELD(request, count), &codec_u64, ALWAYS },
	{ "outcome", FIELD(request, outcome), &outcome_codec, OPTIONAL },
	{ NULL, WHOLE, &end_choice, ALWAYS },
);

const struct codec request_codec = OBJECT_CODEC(request,
	{ "id", FIELD(request, id), &codec_digits, REQUIRED },
	{ NULL, FIELD(request, session), &identity_codec, ALWAYS },
	{ NULL, 0, sizeof(struct request), &body_codec, ALWAYS },
	{ NULL, FIELD(request, tools), &tool_label_codec, ALWAYS },
	{ "change", FIELD(request, change), &codec_texts, OPTIONAL },
	{ "watched", FIELD(request, is_watched), &codec_flag, OPTIONAL },
);
const struct codec request_list_codec = LIST_CODEC(request_codec);

const struct codec logged_request_codec =
	OBJECT_CODEC(request,
	{ "request", FIELD(request, id), &codec_digits, ALWAYS },
	{ NULL, 0, sizeof(struct request), &body_codec, ALWAYS },
);

const struct codec answer_codec = OBJECT_CODEC(answer,
	{ "id", FIELD(answer, id), &codec_digits, REQUIRED },
	{ "approve", FIELD(answer, approve), &codec_flag, REQUIRED },
	{ "scope", FIELD(answer, scope), &scope_codec, OPTIONAL },
	{ "via", FIELD(answer, via), &codec_text, OPTIONAL },
	{ "directory", FIELD(answer, directory), &codec_text, OPTIONAL },
	{ "lost", FIELD(answer, lost), &codec_texts, OPTIONAL },
);

bool request_offers(const struct request *request, enum scope scope)
{
	vec_foreach(offered, &request->scopes)
		if (*offered == scope)
			return true;
	return false;
}

void request_list_update(struct request_list *pending, struct request *request)
{
	size_t place = 0;

	while (place < pending->count && pending->at[place].id != request->id)
		place++;
	if (place == pending->count)
		vec_push(pending, (struct request){ 0 });
	request_clear(&pending->at[place]);
	if (request->outcome) {
		vec_remove(pending, place);
	} else {
		pending->at[place] = *request;
		*request = (struct request){ 0 };
	}
}
