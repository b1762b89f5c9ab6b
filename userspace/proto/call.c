#include "proto/call.h"

#include "base/redact.h"
#include "base/timestamp.h"
#include "proto/message.h"

/* A list that only informs is cut here, because it goes into a line of the log. */
#define LIST_MAX_BYTES 8192
/* A parsed value takes up to 80 times the bytes of its text. */
#define MAX_CONTAINERS (4 * POLICY_MAX_RULES)
#define MAX_VALUES (1 << 20)
#define PROFILE_MAX_BYTES 256
#define GRANT_MAX_SECONDS (3650 * 86400ULL)

static const char *const method_names[METHOD_COUNT] = {
	"open",	   "enter",	 "kill",     "ps",	"status",  "policy",	"log", "grant",
	"revoke",  "mode",	 "requests", "watch",	"answer",  "tool",	"vet", "vet-more",
	"watched", "checkpoint", "freeze",   "prolong", "relayed", "relay-ask",
};
static const char *const layer_keys[LAYER_KINDS] = { "policy", "project", "mode" };
static const char *const tool_phase_names[] = { "start", "end", "reset" };

static const struct codec method_codec = NAME_CODEC(method_names);
static const struct codec event_codec = NAME_CODEC(record_event_names);
static const struct codec tool_phase_codec = NAME_CODEC(tool_phase_names);

static const struct codec grant_call_codec = OBJECT_CODEC(grant_call,
	{ "rules", FIELD(grant_call, grants.rules), &rules_codec, REQUIRED },
	{ "for", FIELD(grant_call, span), &codec_u64, OPTIONAL },
	{ "lost", FIELD(grant_call, lost), &codec_texts, OPTIONAL },
);

/* The members that each method adds. */
/* clang-format off */
static const struct codec methods[METHOD_COUNT] = {
	[METHOD_OPEN] = OBJECT_CODEC(call,
		{ "name", FIELD(call, open.name), &codec_text, OPTIONAL },
		{ NULL, FIELD(call, open.description), &description_codec, ALWAYS },
		{ "allow_root", FIELD(call, open.allow_root), &codec_flag, OPTIONAL },
		{ "read_only", FIELD(call, open.read_only), &codec_flag, OPTIONAL },
		{ "undo", FIELD(call, open.undo), &codec_flag, OPTIONAL },
		{ "ask", FIELD(call, open.ask), &ask_mode_codec, OPTIONAL },
		{ "ask_timeout", FIELD(call, open.ask_timeout), &codec_u64, OPTIONAL },
		{ "relay_port", FIELD(call, open.relay.port), &codec_u32, OPTIONAL },
		{ "proxy_port", FIELD(call, open.relay.proxy_ports[0]), &codec_u32, OPTIONAL },
		{ "other_proxy_port", FIELD(call, open.relay.proxy_ports[1]), &codec_u32, OPTIONAL },
	),
	[METHOD_LOG] = OBJECT_CODEC(call,
		{ "after", FIELD(call, log.after), &codec_u64, OPTIONAL },
		{ "since", FIELD(call, log.since), &codec_u64, OPTIONAL },
		{ "event", FIELD(call, log.event), &event_codec, OPTIONAL },
		{ "wait", FIELD(call, log.wait), &codec_flag, OPTIONAL },
	),
	[METHOD_GRANT] = OBJECT_CODEC(call,
		{ NULL, FIELD(call, grant), &grant_call_codec, ALWAYS },
	),
	[METHOD_REVOKE] = OBJECT_CODEC(call,
		{ NULL, FIELD(call, grant), &grant_call_codec, ALWAYS },
	),
	[METHOD_MODE] = OBJECT_CODEC(call,
		{ "read_only", FIELD(call, read_only), &codec_flag, REQUIRED },
	),
	[METHOD_ANSWER] = OBJECT_CODEC(call,
		{ NULL, FIELD(call, answer), &answer_codec, ALWAYS },
	),
	[METHOD_TOOL] = OBJECT_CODEC(call,
		{ "phase", FIELD(call, tool.phase), &tool_phase_codec, REQUIRED },
		{ "tool_use_id", FIELD(call, tool.id), &codec_text, OPTIONAL },
		{ "alone", FIELD(call, tool.alone), &codec_flag, OPTIONAL },
		{ "prompt", FIELD(call, tool.prompt), &codec_text, OPTIONAL },
		{ "blocked", FIELD(call, tool.blocked), &codec_text, OPTIONAL },
		{ "blocked_write", FIELD(call, tool.blocked_write), &codec_flag, OPTIONAL },
	),
	[METHOD_CHECKPOINT] = OBJECT_CODEC(call,
		{ "label", FIELD(call, label), &codec_text, OPTIONAL },
	),
	[METHOD_VET] = OBJECT_CODEC(call,
		{ NULL, FIELD(call, vet), &vet_action_codec, ALWAYS },
	),
	[METHOD_RELAYED] = OBJECT_CODEC(call,
		{ NULL, FIELD(call, relayed), &relayed_codec, ALWAYS },
	),
	[METHOD_RELAY_ASK] = OBJECT_CODEC(call,
		{ NULL, FIELD(call, relayed), &relayed_codec, ALWAYS },
	),
};
/* clang-format on */

static const struct codec *choose_method(const void *call)
{
	return &methods[((const struct call *)call)->method];
}

static const struct codec method_choice = { CODEC_CHOICE, .choose = choose_method };

static const struct codec call_codec =
	OBJECT_CODEC(call,
	{ "method", FIELD(call, method), &method_codec, REQUIRED },
	{ "session", FIELD(call, session), &codec_text, OPTIONAL },
	{ NULL, WHOLE, &method_choice, ALWAYS },
);

/* The policies that are no layer. One that has no rule is left out. */
static const struct {
	const char *key;
	size_t offset;
} others[] = {
	{ "watched", offsetof(struct session_policies, watched) },
	{ "programs", offsetof(struct session_policies, programs) },
	{ "relayed", offsetof(struct session_policies, relayed) },
};

static struct policy *other_policy(const struct session_policies *policies, size_t index)
{
	return (struct policy *)((const char *)policies + others[index].offset);
}

void session_policies_attach(const struct session_policies *policies, struct buf *message,
			     json_t *object)
{
	for (size_t kind = 0; kind < LAYER_KINDS; kind++)
		if (policies->has_layer[kind])
			json_object_set_new(object, layer_keys[kind],
					    message_attach(message, &policies->layers[kind]));
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (other_policy(policies, i)->rules.count)
			json_object_set_new(object, others[i].key,
					    message_attach(message, other_policy(policies, i)));
}

int session_policies_detach(const char *bytes, size_t length, const json_t *object,
			    struct session_policies *ret, struct diag *diag)
{
	int r = 0;

	for (size_t i = 0; i < ARRAY_SIZE(others) && r == 0; i++) {
		const json_t *other = json_object_get(object, others[i].key);

		if (other)
			r = message_detach(bytes, length, other, other_policy(ret, i), diag);
	}
	for (size_t kind = 0; kind < LAYER_KINDS && r == 0; kind++) {
		const json_t *layer = json_object_get(object, layer_keys[kind]);

		ret->has_layer[kind] = layer;
		if (layer)
			r = message_detach(bytes, length, layer, &ret->layers[kind], diag);
	}
	return r;
}

static void borrow_texts(struct policy *policy, const struct buf *message, const json_t *member,
			 const char *copy)
{
	size_t size;
	const char *packed = message_find(message->at, message->count, member, &size);

	if (packed)
		policy_borrow_texts(policy, copy + (packed - message->at));
}

void session_policies_borrow_texts(struct session_policies *policies, const struct buf *message,
				   const json_t *object, const char *copy)
{
	for (size_t kind = 0; kind < LAYER_KINDS; kind++)
		borrow_texts(&policies->layers[kind], message,
			     json_object_get(object, layer_keys[kind]), copy);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		borrow_texts(other_policy(policies, i), message,
			     json_object_get(object, others[i].key), copy);
}

void session_policies_clear(struct session_policies *policies)
{
	for (size_t kind = 0; kind < LAYER_KINDS; kind++)
		policy_clear(&policies->layers[kind]);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		policy_clear(other_policy(policies, i));
}

void call_pack(const struct call *call, struct buf *ret)
{
	json_auto_t *object = json_pack("{si}", "v", WIRE_VERSION);

	*ret = (struct buf){ 0 };
	codec_encode_into(&call_codec, call, object);
	session_policies_attach(&call->policies, ret, object);
	message_finish(ret, object);
}

bool tool_use_id_is_valid(const char *id)
{
	size_t length =
		strspn(id, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-:");

	return length && length <= TOOL_USE_ID_MAX && !id[length];
}

/* A managed rule that is relative to such a path must not lead elsewhere. */
static bool path_is_valid(const char *path)
{
	_cleanup_free_ char *closed = xasprintf("%s/", path);

	return *path == '/' && strlen(path) < PATH_MAX && !strstr(path, "//") &&
	       !strstr(closed, "/./") && !strstr(closed, "/../");
}

/* Makes a list fit for the log: it loses its secrets, and whatever passes the limit. */
static void list_shorten(struct strv *list)
{
	size_t bytes = 0, kept = 0;

	redact_words(list);
	while (kept < list->count && (bytes += strlen(list->at[kept]) + 1) <= LIST_MAX_BYTES)
		kept++;
	if (kept == list->count)
		return;
	while (list->count > kept)
		free(list->at[--list->count]);
	strv_add(list, "...");
}

static bool open_is_valid(struct open_call *open, const struct session_policies *policies)
{
	struct description *description = &open->description;

	list_shorten(&description->command);
	list_shorten(&description->lost);
	return path_is_valid(description->workspace) && path_is_valid(description->tmp) &&
	       (!open->name || session_name_is_valid(open->name)) &&
	       strlen(description->profile ?: "") <= PROFILE_MAX_BYTES &&
	       open->ask_timeout <= ASK_TIMEOUT_MAX_SECONDS * USEC_PER_SEC &&
	       open->relay.port <= UINT16_MAX && policies->has_layer[LAYER_OWN] &&
	       (!open->read_only || policies->has_layer[LAYER_MODE]);
}

static bool grant_is_valid(struct grant_call *grant)
{
	list_shorten(&grant->lost);
	vec_foreach(rule, &grant->grants.rules)
		if (rule->class >= TABLE_CLASSES)
			return false;
	return grant->grants.rules.count && grant->span <= GRANT_MAX_SECONDS * USEC_PER_SEC;
}

/* Checks what the codecs cannot, and shortens what will go into the log. */
static bool call_is_valid(struct call *call, const json_t *object)
{
	switch (call->method) {
	case METHOD_OPEN:
		return json_object_get(object, "command") &&
		       open_is_valid(&call->open, &call->policies);
	case METHOD_GRANT:
	case METHOD_REVOKE:
		return call->session && grant_is_valid(&call->grant);
	case METHOD_ANSWER:
		list_shorten(&call->answer.lost);
		return !call->answer.via || session_name_is_valid(call->answer.via);
	case METHOD_TOOL:
		return (!call->tool.id || tool_use_id_is_valid(call->tool.id)) &&
		       (!call->tool.blocked || *call->tool.blocked == '/');
	case METHOD_VET:
		return call->session && (call->vet.target ||
					 (call->vet.verb != VET_ASK && call->vet.verb != VET_KEEP));
	case METHOD_RELAYED:
	case METHOD_RELAY_ASK:
		return call->session && relayed_is_valid(&call->relayed);
	case METHOD_ENTER:
	case METHOD_KILL:
	case METHOD_MODE:
	case METHOD_VET_MORE:
	case METHOD_CHECKPOINT:
	case METHOD_FREEZE:
		return call->session;
	default:
		return true;
	}
}

static bool values_are_few(const char *line, size_t length)
{
	size_t containers = 0, values = 0;
	bool quoted = false;

	for (size_t i = 0; i < length; i++) {
		if (line[i] == '"') {
			quoted = !quoted;
		} else if (quoted) {
			i += line[i] == '\\';
		} else {
			containers += line[i] == '{' || line[i] == '[';
			values += line[i] == ',';
		}
	}
	return containers <= MAX_CONTAINERS && values <= MAX_VALUES;
}

int call_parse(const char *bytes, size_t length, struct call *ret, struct diag *diag)
{
	size_t start = MIN(message_line_start(bytes, length), length);
	json_auto_t *object = NULL;
	json_int_t version;
	const char *name;
	int r = 0;

	memset(ret, 0, sizeof(*ret));
	if (!values_are_few(bytes + start, length - start))
		return diag_fix(diag, diag_set(diag, -E2BIG, "the request has too many values"),
				"use fewer rules or a shorter command");
	object = json_loadb(bytes + start, length - start, JSON_REJECT_DUPLICATES, NULL);
	if (json_unpack(object, "{sI ss}", "v", &version, "method", &name) < 0)
		return diag_set(diag, -EINVAL, "the request is not a JSON object with a method");
	if (version != WIRE_VERSION) {
		diag_set(diag, -EPROTO, "cordon and cordond are of different releases");
		return diag_fix(diag, -EPROTO,
				"restart cordond as root; running sessions stay confined");
	}
	if (name_index(method_names, name) < 0)
		return diag_set(diag, -EINVAL, "the request has an unknown method");

	if (streq(name, "open") || streq(name, "vet-more"))
		r = session_policies_detach(bytes, length, object, &ret->policies, diag);
	if (r == 0 && (codec_decode(&call_codec, object, ret) < 0 || !call_is_valid(ret, object)))
		return diag_set(diag, -EINVAL, "the request to '%s' is malformed", name);
	return r;
}

void call_clear(struct call *call)
{
	session_policies_clear(&call->policies);
	codec_clear(&call_codec, call);
}
