#include "proto/call.h"

#include <limits.h>
#include <sys/param.h>

#include "base/redact.h"
#include "base/timestamp.h"
#include "proto/message.h"
#include "proto/wire.h"

/* A list in a description is cut here. It only informs, and goes into a line of the log. */
#define LIST_MAX_BYTES 8192

/* A parsed value takes up to 80 times the bytes of its text. */
#define MAX_CONTAINERS (4 * POLICY_MAX_RULES)
#define MAX_VALUES (1 << 20)

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
#define PROFILE_MAX_BYTES 256
#define GRANT_MAX_SECONDS (3650 * 86400ULL)

static const char *const method_names[METHOD_COUNT] = {
	"open", "enter",    "kill",  "ps",     "status", "policy", "log",      "grant",	  "revoke",
	"mode", "requests", "watch", "answer", "tool",	 "vet",	   "vet-more", "watched",
};

const char *const ask_mode_names[] = { "never", "auto", "wait" };
const char *const scope_names[] = { "once", "session", "directory", "always" };
const char *const tool_phase_names[] = { "start", "end", "reset" };

static bool name_is_valid(const char *name)
{
	size_t length = strspn(name, NAME_CHARACTERS);

	return length && length <= SESSION_NAME_MAX && !name[length];
}

bool tool_use_id_is_valid(const char *id)
{
	size_t length = strspn(id, NAME_CHARACTERS ":");

	return length && length <= TOOL_USE_ID_MAX && !id[length];
}

static bool path_is_valid(const json_t *value)
{
	_cleanup_free_ char *path = json_to_bytes(value);
	_cleanup_free_ char *closed = xasprintf("%s/", path ?: "");

	/* A managed rule that is relative to it must not lead elsewhere. */
	return path && *path == '/' && strlen(path) < PATH_MAX && !strstr(path, "//") &&
	       !strstr(closed, "/./") && !strstr(closed, "/../");
}

static json_t *list_shorten(const json_t *list)
{
	_cleanup_(strv_clear) struct strv items = { 0 };
	json_t *shortened;
	size_t bytes = 0;

	if (list && json_to_strv(list, &items) < 0)
		return NULL;
	redact_words(&items);
	shortened = json_array();
	vec_foreach(item, &items) {
		bytes += strlen(*item) + 1;
		json_array_append_new(shortened,
				      json_bytes(bytes > LIST_MAX_BYTES ? "..." : *item));
		if (bytes > LIST_MAX_BYTES)
			break;
	}
	return shortened;
}

static bool limits_are_valid(json_t *limits)
{
	json_int_t memory = 1, pids = 1;

	return !limits ||
	       (json_unpack(limits, "{s?I s?I !}", "memory", &memory, "pids", &pids) == 0 &&
		memory > 0 && pids > 0);
}

static int request_parse_asking(struct request *request, struct diag *diag)
{
	json_int_t timeout = 0;
	const char *ask = NULL;

	if (json_unpack(request->json, "{s?s s?I}", "ask", &ask, "ask_timeout", &timeout) < 0 ||
	    (ask && name_index(ask_mode_names, ask) < 0) ||
	    (uint64_t)timeout > ASK_TIMEOUT_MAX_SECONDS * USEC_PER_SEC)
		return diag_set(diag, -EINVAL, "the session's way of asking is malformed");
	request->ask = name_index(ask_mode_names, ask);
	request->span = timeout;
	return 0;
}

static int request_parse_watched(struct request *request, const char *bytes, size_t length,
				 struct diag *diag)
{
	const json_t *watched = json_object_get(request->json, "watched");

	return watched ? message_detach(bytes, length, watched, &request->watched, diag) : 0;
}

static int request_parse_open(struct request *request, const char *bytes, size_t length,
			      struct diag *diag)
{
	json_t *workspace, *tmp, *command, *lost = NULL, *limits = NULL;
	json_t *policies[LAYER_KINDS] = { 0 };
	const char *name = NULL, *profile = NULL;
	int allow_root = false, read_only = false, learn = false, r = 0;

	if (json_unpack(request->json, "{so s?o s?o s?b s?b}", "policy", &policies[LAYER_OWN],
			"project", &policies[LAYER_PROJECT], "mode", &policies[LAYER_MODE],
			"read_only", &read_only, "learn", &learn) < 0 ||
	    json_unpack(request->json, "{so so so s?s s?s s?b s?o s?o}", "workspace", &workspace,
			"tmp", &tmp, "command", &command, "name", &name, "profile", &profile,
			"allow_root", &allow_root, "lost", &lost, "limits", &limits) < 0 ||
	    !path_is_valid(workspace) || !path_is_valid(tmp) || (name && !name_is_valid(name)) ||
	    (profile && strlen(profile) > PROFILE_MAX_BYTES) || !limits_are_valid(limits) ||
	    (read_only && !policies[LAYER_MODE]))
		return diag_set(diag, -EINVAL, "the description of the session is malformed");

	request->allow_root = allow_root;
	request->read_only = read_only;
	request->description = json_pack("{ss* ss* sO sO so so sO* so*}", "name", name, "profile",
					 profile, "workspace", workspace, "tmp", tmp, "command",
					 list_shorten(command), "lost", list_shorten(lost),
					 "limits", limits, "learn", learn ? json_true() : NULL);
	if (!request->description)
		return diag_set(diag, -EINVAL, "the session's command is malformed");
	for (size_t kind = 0; kind < LAYER_KINDS && r == 0; kind++) {
		request->has_policy[kind] = policies[kind];
		if (policies[kind])
			r = message_detach(bytes, length, policies[kind], &request->policies[kind],
					   diag);
	}
	r = r ?: request_parse_watched(request, bytes, length, diag);
	return r ?: request_parse_asking(request, diag);
}

static int request_parse_rules(struct request *request, struct diag *diag)
{
	json_int_t span = 0;

	if (json_unpack(request->json, "{so s?I}", "rules", &request->rules, "for", &span) < 0 ||
	    !json_array_size(request->rules) || (uint64_t)span > GRANT_MAX_SECONDS * USEC_PER_SEC)
		return diag_set(diag, -EINVAL,
				"the request has no rules, or a span beyond ten years");
	request->span = span;
	return 0;
}

static int request_parse_answer(struct request *request, struct diag *diag)
{
	const char *id, *scope = scope_names[SCOPE_SESSION];
	int approve;

	if (json_unpack(request->json, "{ss sb s?s s?s}", "id", &id, "approve", &approve, "scope",
			&scope, "via", &request->via) < 0 ||
	    name_index(scope_names, scope) < 0 || (request->via && !name_is_valid(request->via)))
		return diag_set(diag, -EINVAL, "the answer is malformed");
	request->id = id[strspn(id, "0123456789")] ? 0 : strtoull(id, NULL, 10);
	request->approve = approve;
	request->directory = json_object_get(request->json, "directory");
	request->scope = name_index(scope_names, scope);
	return 0;
}

static int request_parse_tool(struct request *request, struct diag *diag)
{
	const char *phase;
	int alone = false;

	if (json_unpack(request->json, "{ss s?s s?b}", "phase", &phase, "tool_use_id",
			&request->tool_use_id, "alone", &alone) < 0 ||
	    name_index(tool_phase_names, phase) < 0 ||
	    (request->tool_use_id && !tool_use_id_is_valid(request->tool_use_id)))
		return diag_set(diag, -EINVAL, "the report of a tool call is malformed");
	request->phase = name_index(tool_phase_names, phase);
	request->alone = alone;
	return 0;
}

static int request_parse_members(struct request *request, struct diag *diag)
{
	const json_t *read_only = json_object_get(request->json, "read_only");

	if (request->method == METHOD_TOOL)
		return request_parse_tool(request, diag);
	request->lost = list_shorten(json_object_get(request->json, "lost"));
	if (!request->lost || (request->method == METHOD_MODE && !json_is_boolean(read_only)))
		return diag_set(diag, -EINVAL, "the request has a member of the wrong type");
	request->read_only = json_is_true(read_only);
	if (request->method == METHOD_GRANT || request->method == METHOD_REVOKE)
		return request_parse_rules(request, diag);
	return request->method == METHOD_ANSWER ? request_parse_answer(request, diag) : 0;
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

int request_parse(const char *bytes, size_t length, struct request *ret, struct diag *diag)
{
	size_t start = MIN(message_line_start(bytes, length), length);
	json_int_t version, after = 0, since = 0;
	const char *name;
	int method, wait = false;

	if (!values_are_few(bytes + start, length - start))
		return diag_fix(diag, diag_set(diag, -E2BIG, "the request has too many values"),
				"use fewer rules or a shorter command");
	ret->json = json_loadb(bytes + start, length - start, JSON_REJECT_DUPLICATES, NULL);
	if (json_unpack(ret->json, "{sI ss}", "v", &version, "method", &name) < 0)
		return diag_set(diag, -EINVAL, "the request is not a JSON object with a method");
	if (version != WIRE_VERSION)
		return diag_fix(
			diag,
			diag_set(diag, -EPROTO, "cordon and cordond are of different releases"),
			"restart cordond as root; running sessions stay confined");
	method = name_index(method_names, name);
	if (method < 0)
		return diag_set(diag, -EINVAL, "the request has an unknown method");
	if (json_unpack(ret->json, "{s?s s?I s?I s?s s?b}", "session", &ret->session, "after",
			&after, "since", &since, "event", &ret->event, "wait", &wait) < 0 ||
	    after < 0 || since < 0)
		return diag_set(diag, -EINVAL, "the request has a member of the wrong type");

	ret->method = method;
	ret->after = after;
	ret->since = since;
	ret->wait = wait;
	if (!ret->session &&
	    (method == METHOD_ENTER || method == METHOD_KILL || method == METHOD_GRANT ||
	     method == METHOD_REVOKE || method == METHOD_MODE || method == METHOD_VET ||
	     method == METHOD_VET_MORE))
		return diag_set(diag, -EINVAL, "the request names no session");
	if (method == METHOD_OPEN)
		return request_parse_open(ret, bytes, length, diag);
	if (method == METHOD_VET)
		return vet_action_from_json(ret->json, &ret->action, diag);
	if (method == METHOD_VET_MORE)
		return request_parse_watched(ret, bytes, length, diag);
	return request_parse_members(ret, diag);
}

void request_clear(struct request *request)
{
	json_decref(request->json);
	json_decref(request->description);
	json_decref(request->lost);
	for (size_t kind = 0; kind < LAYER_KINDS; kind++)
		policy_clear(&request->policies[kind]);
	policy_clear(&request->watched);
	vet_action_clear(&request->action);
	*request = (struct request){ 0 };
}

json_t *failure_to_json(int error, const struct diag *diag)
{
	return json_pack("{si so* so* so so*}", "error", -error, "line",
			 diag->line ? json_integer(diag->line) : NULL, "column",
			 diag->line ? json_integer(diag->column) : NULL, "message",
			 json_bytes(diag->message ?: strerror(-error)), "fix",
			 json_bytes(diag->fix));
}

int failure_from_json(const json_t *reply, struct diag *diag)
{
	_cleanup_free_ char *message = json_to_bytes(json_object_get(reply, "message"));
	_cleanup_free_ char *fix = json_to_bytes(json_object_get(reply, "fix"));
	json_int_t number = json_integer_value(json_object_get(reply, "error"));
	int error = number > 0 && number < 4096 ? -(int)number : -EPROTO;

	diag_set(diag, error, "%s", message ?: strerror(-error));
	diag->line = json_integer_value(json_object_get(reply, "line"));
	diag->column = json_integer_value(json_object_get(reply, "column"));
	return fix ? diag_fix(diag, error, "%s", fix) : error;
}
