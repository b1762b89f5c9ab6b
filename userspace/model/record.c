#include "model/record.h"

#define RECORD_VERSION 1

const char *const record_event_names[] = { NULL,      "session-start", "session-end", "access",
					   "managed", "request",       "grant",	      "revoke",
					   "mode",    "limit",	       "lookup",      "lost",
					   "relayed" };
const char *const end_reason_names[] = { "unknown",	  "exited",	  "killed",
					 "launcher-died", "parent-ended", "policy-failed" };
const char *const loss_names[] = { "overflow", "restart", "log-full", "log-removed" };
static const char *const would_names[] = { NULL, "deny", "ask" };
static const char *const revocation_names[] = { "revoked", "expired" };

static const struct codec event_codec = NAME_CODEC(record_event_names);
static const struct codec end_reason_codec = NAME_CODEC(end_reason_names);
static const struct codec loss_codec = NAME_CODEC(loss_names);
static const struct codec would_codec = NAME_CODEC(would_names);
static const struct codec revocation_codec = NAME_CODEC(revocation_names);
static const struct codec limit_kind_codec = NAME_CODEC(limit_names);
static const struct codec table_defaults_codec =
	MAP_CODEC(int, verdict_codec, class_names, TABLE_CLASSES, ALWAYS);

/* The members that each event adds. */
/* clang-format off */
static const struct codec events[RECORD_EVENTS] = {
	[RECORD_UNKNOWN] = OBJECT_CODEC(record,
		{ "event", FIELD(record, unknown_event), &codec_text, ALWAYS },
	),
	[RECORD_SESSION_START] = OBJECT_CODEC(record,
		{ NULL, FIELD(record, start.description), &description_codec, ALWAYS },
		{ "mode", FIELD(record, start.mode), &session_mode_codec, ALWAYS },
		{ "defaults", FIELD(record, start.defaults), &table_defaults_codec, ALWAYS },
	),
	[RECORD_SESSION_END] = OBJECT_CODEC(record,
		{ "reason", FIELD(record, end_reason), &end_reason_codec, ALWAYS },
		{ "no_agent", FIELD(record, lacked_agent), &codec_flag, OPTIONAL },
	),
	[RECORD_ACCESS] = OBJECT_CODEC(record,
		{ NULL, FIELD(record, refusal.caller), &caller_codec, ALWAYS },
		{ NULL, FIELD(record, refusal.access), &access_codec, ALWAYS },
		{ "verdict", FIELD(record, refusal.verdict), &verdict_codec, ALWAYS },
		{ "reason", FIELD(record, refusal.reason), &reason_codec, ALWAYS },
		{ NULL, FIELD(record, refusal.cause), &cause_codec, ALWAYS },
		{ "quiet", FIELD(record, refusal.quiet), &codec_flag, OPTIONAL },
		{ "would", FIELD(record, refusal.would), &would_codec, OPTIONAL },
		{ "occurred", FIELD(record, refusal.occurred), &codec_time, OPTIONAL },
		{ "daemon_down", FIELD(record, refusal.daemon_down), &codec_flag, OPTIONAL },
		{ "earlier", FIELD(record, refusal.earlier), &codec_flag, OPTIONAL },
		{ "count", FIELD(record, count), &codec_u64, ALWAYS },
	),
	[RECORD_MANAGED] = OBJECT_CODEC(record,
		{ NULL, FIELD(record, managed), &managed_status_codec, ALWAYS },
	),
	[RECORD_REQUEST] = OBJECT_CODEC(record,
		{ NULL, FIELD(record, request), &logged_request_codec, ALWAYS },
	),
	[RECORD_GRANT] = OBJECT_CODEC(record,
		{ NULL, FIELD(record, grant), &grant_codec, ALWAYS },
	),
	[RECORD_REVOKE] = OBJECT_CODEC(record,
		{ NULL, FIELD(record, grant), &grant_codec, ALWAYS },
		{ "reason", FIELD(record, revocation), &revocation_codec, ALWAYS },
	),
	[RECORD_MODE] = OBJECT_CODEC(record,
		{ "mode", FIELD(record, mode), &session_mode_codec, ALWAYS },
	),
	[RECORD_LIMIT] = OBJECT_CODEC(record,
		{ "limit", FIELD(record, limit.kind), &limit_kind_codec, ALWAYS },
		{ "value", FIELD(record, limit.value), &codec_u64, ALWAYS },
		{ "count", FIELD(record, count), &codec_u64, ALWAYS },
	),
	[RECORD_LOOKUP] = OBJECT_CODEC(record,
		{ "target", FIELD(record, looked_up), &codec_text, ALWAYS },
	),
	[RECORD_LOST] = OBJECT_CODEC(record,
		{ "count", FIELD(record, count), &codec_u64, ALWAYS },
		{ "reason", FIELD(record, loss), &loss_codec, ALWAYS },
	),
	[RECORD_RELAYED] = OBJECT_CODEC(record,
		{ "credential", FIELD(record, relayed.credential), &codec_text, OPTIONAL },
		{ "target", FIELD(record, relayed.target), &codec_text, OPTIONAL },
		{ "count", FIELD(record, count), &codec_u64, ALWAYS },
	),
};
/* clang-format on */

static const struct codec *choose_event(const void *record)
{
	return &events[((const struct record *)record)->event];
}

static const struct codec event_choice = { CODEC_CHOICE, .choose = choose_event };

const struct codec record_codec =
	OBJECT_CODEC(record,
	{ "time", FIELD(record, time), &codec_time, OPTIONAL },
	{ "seq", FIELD(record, seq), &codec_u64, OPTIONAL },
	{ "event", FIELD(record, event), &event_codec, REQUIRED },
	{ NULL, FIELD(record, session), &identity_codec, ALWAYS },
	{ NULL, WHOLE, &event_choice, ALWAYS },
	{ NULL, FIELD(record, tools), &tool_label_codec, ALWAYS },
);
const struct codec records_codec = LIST_CODEC(record_codec);

static const struct codec unknown_record_codec =
	OBJECT_CODEC(record,
	{ "event", FIELD(record, unknown_event), &codec_text, ALWAYS },
	{ NULL, FIELD(record, session), &identity_codec, ALWAYS },
	{ "time", FIELD(record, time), &codec_time, OPTIONAL },
	{ "seq", FIELD(record, seq), &codec_u64, OPTIONAL },
);

void record_from_json(const json_t *json, struct record *ret)
{
	memset(ret, 0, sizeof(*ret));
	if (codec_decode(&record_codec, json, ret) == 0)
		return;
	record_clear(ret);
	codec_decode(&unknown_record_codec, json, ret);
	ret->unknown_event = ret->unknown_event ?: xstrdup("");
	ret->session.self.id = ret->session.self.id ?: xstrdup("");
}

json_t *record_to_json(const struct record *record)
{
	json_t *json = json_pack("{si}", "v", RECORD_VERSION);

	codec_encode_into(&record_codec, record, json);
	return json;
}

struct record *records_add(struct records *records, const struct record *record)
{
	vec_reserve(records, 1);
	codec_copy(&record_codec, record, &records->at[records->count]);
	return &records->at[records->count++];
}
