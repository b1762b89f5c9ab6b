#include "daemon/api/methods.h"

#include "base/timestamp.h"
#include "daemon/ask/requests.h"
#include "daemon/audit/audit.h"
#include "daemon/audit/refusals.h"
#include "daemon/kernel/loader.h"
#include "daemon/log/log.h"
#include "daemon/session/quota.h"
#include "daemon/vet/action.h"

struct call {
	struct client *client;
	struct daemon *daemon;
	const struct request *request;
	size_t request_bytes;
	uid_t uid;
	struct hosted *own;    /* the caller's session */
	struct hosted *target; /* the running session that the request names */
	json_t *reply;
	struct diag *diag;
};

static int method_open(struct call *call)
{
	struct hosted *hosted = NULL;
	int r = hosted_open(call->daemon, call->own, &call->client->peer, &call->client->request,
			    call->request_bytes, &hosted, call->diag);

	call->client->awaited = hosted;
	return r;
}

static int method_enter(struct call *call)
{
	int r = hosted_enter(call->target, &call->client->peer, call->diag);

	call->reply = r < 0 ? NULL : json_object();
	return r;
}

static int method_kill(struct call *call)
{
	bool launcher = call->client->peer.credentials.pid == call->target->launcher;

	hosted_end(call->target, launcher ? "exited" : "killed");
	call->client->awaited = call->target;
	return 0;
}

static bool call_sees(const struct call *call, const struct hosted *hosted)
{
	if (call->own)
		return hosted->kernel.id && hosted_encloses(call->own, hosted);
	return hosted->kernel.id && (call->uid == 0 || hosted->kernel.uid == call->uid);
}

static json_t *session_row(const struct hosted *hosted)
{
	json_t *row = json_pack("{ss sI si ss++ sI sI ss ss sf ss*}", "session", hosted->id, "uid",
				(json_int_t)hosted->kernel.uid, "pid", hosted->launcher, "cgroup",
				hosted->daemon->tree.path, "/", hosted->cgroup, "processes",
				(json_int_t)hosted_count_processes(hosted), "refusals",
				(json_int_t)hosted->refusals, "mode", hosted_mode(hosted), "ask",
				ask_mode_names[hosted->ask], "ask_timeout",
				(double)hosted->ask_timeout / USEC_PER_SEC, "parent",
				hosted->parent ? hosted->parent->id : NULL);

	json_object_update(row, hosted->description);
	return row;
}

static int method_ps(struct call *call)
{
	json_t *sessions = json_array();

	vec_foreach(hosted, &call->daemon->sessions)
		if (call_sees(call, *hosted))
			json_array_append_new(sessions, session_row(*hosted));
	call->reply = json_pack("{so}", "sessions", sessions);
	return 0;
}

static int method_status(struct call *call)
{
	json_int_t sessions = 0;

	managed_refresh(call->daemon);
	vec_foreach(hosted, &call->daemon->sessions)
		sessions += call_sees(call, *hosted);
	call->reply = json_pack("{ss sI sI sI sb so}", "version", CORDON_VERSION, "untried",
				(json_int_t)call->daemon->untried_checks, "programs",
				(json_int_t)loader_count_programs(), "sessions", sessions, "log_ok",
				logstore_healthy(call->daemon->log), "managed",
				managed_describe(call->daemon));
	if (!call->own)
		json_object_set_new(call->reply, "counters",
				    relay_counters(call->daemon, call->uid));
	return 0;
}

static int method_policy(struct call *call)
{
	_cleanup_(layers_clear) struct layers layers = { 0 };
	const struct hosted *hosted = call->target;

	layering_list(hosted, &layers);
	call->reply = session_row(hosted);
	json_object_update_new(call->reply,
			       json_pack("{so so so}", "layers", layers_to_json(&layers), "grants",
					 grant_describe(&hosted->grants.given), "refused",
					 grant_describe(&hosted->grants.refused)));
	return 0;
}

static int method_log(struct call *call)
{
	const struct request *request = call->request;
	struct log_query query = {
		.all_users = call->uid == 0 && !call->own,
		.uid = call->uid,
		.after = request->after,
		.session = request->session,
		.within = call->own ? call->own->id : NULL,
		.event = request->event,
		.since_usec = request->since,
	};
	int r;

	if (!call->client->awaits_log)
		audit_drain(call->daemon);
	r = logstore_query(call->daemon->log, &query, &call->reply);
	if (r < 0)
		return diag_set_errno(call->diag, r, "cordond cannot read the log");

	if (request->wait && !json_array_size(json_object_get(call->reply, "records")) &&
	    !json_is_true(json_object_get(call->reply, "more"))) {
		call->client->request.after =
			json_integer_value(json_object_get(call->reply, "next"));
		json_decref(TAKE_PTR(call->reply));
	}
	return 0;
}

/* Whatever a client calls them, these are a person's grants. */
static int call_read_rules(struct call *call, struct policy *ret)
{
	json_t *json;
	size_t i;

	json_array_foreach(call->request->rules, i, json) {
		struct rule *rule;

		vec_push(&ret->rules, (struct rule){ 0 });
		rule = &ret->rules.at[i];
		if (rule_from_json(json, rule) < 0 || rule->class >= TABLE_CLASSES)
			return diag_set(call->diag, -EINVAL, "rule %zu is malformed", i + 1);
		rule->effect = EFFECT_GRANT;
		rule->origin = ORIGIN_USER;
		free(rule->source);
		rule->source = xstrdup("grant");
	}
	return 0;
}

static int call_await_change(struct call *call, json_t *reply)
{
	layering_change(call->target);
	call->client->awaited = &call->target->layering;
	call->reply = reply;
	return 0;
}

static int method_grant(struct call *call)
{
	_cleanup_(policy_clear) struct policy rules = { 0 };
	int r = call_read_rules(call, &rules) ?:
			grant_give(call->target, &rules, call->request->span, call->request->lost,
				   call->diag);

	return r ?: call_await_change(call, json_object());
}

static int method_revoke(struct call *call)
{
	_cleanup_(policy_clear) struct policy rules = { 0 };

	return call_read_rules(call, &rules) ?:
					       call_await_change(call, json_pack("{so}", "revoked",
										 grant_revoke(call->target, &rules)));
}

static int method_mode(struct call *call)
{
	struct layering *layering = &call->target->layering;
	bool changed = layering->read_only != call->request->read_only;

	if (!call->target->has_policy[LAYER_MODE])
		return diag_set(call->diag, -EINVAL, "the session was opened with no mode layer");
	if (layering->pinned && changed)
		return diag_fix(
			call->diag,
			diag_set(call->diag, -EPERM,
				 "session %s was launched read-only, and has no more to restore",
				 call->target->id),
			"launch it anew without the read-only profile, in -p or in extends");
	layering->read_only = call->request->read_only;
	return call_await_change(call, json_pack("{sb}", "changed", changed));
}

static int method_requests(struct call *call)
{
	audit_drain(call->daemon);
	call->reply = json_pack("{so}", "requests", desk_list(call->daemon, call->uid));
	return 0;
}

static int method_watch(struct call *call)
{
	call->client->watching = true;
	call->reply = json_object();
	return 0;
}

static int method_answer(struct call *call)
{
	struct hosted *changing = NULL;
	int r = desk_answer(call->daemon, &call->client->peer, call->request, &call->reply,
			    &changing, call->diag);

	call->client->awaited = changing ? &changing->layering : NULL;
	return r;
}

static int method_tool(struct call *call)
{
	if (!call->own)
		return diag_set(call->diag, -ESRCH, "the caller is in no session");
	call->reply = tool_report(call->own, call->request);
	return 0;
}

static int method_watched(struct call *call)
{
	call->reply = policy_to_json(&(hosted_vetter(call->target) ?: call->target)->watched);
	return 0;
}

static int method_vet(struct call *call)
{
	return action_run(call->daemon, &call->client->peer.credentials, call->request->session,
			  &call->request->action, &call->reply, call->diag);
}

static int method_widen_vetting(struct call *call)
{
	struct hosted *hosted = call->target;
	struct policy *watched = &call->client->request.watched;

	if (hosted != hosted_vetter(hosted) ||
	    call->client->peer.credentials.pid != hosted->launcher ||
	    watched->rules.count < hosted->watched.rules.count)
		return diag_set(call->diag, -EPERM,
				"only its launcher adds to what a session vets");
	hosted->weight += 3 * watched->block_bytes - 3 * hosted->watched.block_bytes;
	policy_clear(&hosted->watched);
	hosted->watched = *watched;
	*watched = (struct policy){ 0 };
	return quota_check_bytes(call->daemon, call->uid, 0, call->diag) ?:
		       call_await_change(call, json_object());
}

/* What a session may do with a method. */
enum inside {
	INSIDE_NOTHING, /* it needs the control socket, from outside every session */
	INSIDE_NESTED,	/* aim it at a session that is nested in its own */
	INSIDE_OWN,	/* or at its own */
};

static const struct {
	int (*run)(struct call *call);
	enum inside inside;
	bool targeted; /* needs a session that the caller owns */
	bool changes;  /* one that is not ending */
} methods[METHOD_COUNT] = {
	[METHOD_OPEN] = { method_open, .inside = INSIDE_NESTED },
	[METHOD_ENTER] = { method_enter, INSIDE_NESTED, .targeted = true },
	[METHOD_KILL] = { method_kill, INSIDE_NESTED, .targeted = true },
	[METHOD_PS] = { .run = method_ps },
	[METHOD_STATUS] = { method_status, .inside = INSIDE_OWN },
	[METHOD_POLICY] = { method_policy, INSIDE_OWN, .targeted = true },
	[METHOD_LOG] = { method_log, .inside = INSIDE_OWN },
	[METHOD_GRANT] = { method_grant, .targeted = true, .changes = true },
	[METHOD_REVOKE] = { method_revoke, .targeted = true, .changes = true },
	[METHOD_MODE] = { method_mode, .targeted = true, .changes = true },
	[METHOD_REQUESTS] = { .run = method_requests },
	[METHOD_WATCH] = { .run = method_watch },
	[METHOD_ANSWER] = { .run = method_answer },
	[METHOD_TOOL] = { method_tool, .inside = INSIDE_OWN },
	[METHOD_WATCHED] = { method_watched, INSIDE_OWN, .targeted = true },
	[METHOD_VET] = { method_vet, .inside = INSIDE_NESTED },
	[METHOD_VET_MORE] = { method_widen_vetting, INSIDE_NESTED, .targeted = true,
			      .changes = true },
};

static int call_refuse_inside(struct call *call)
{
	return diag_fix(call->diag,
			diag_set(call->diag, -EPERM, "this cannot be done from inside a session"),
			"run the command in another terminal");
}

static int call_find_target(struct call *call)
{
	const struct request *request = call->request;

	call->target = request->session ? hosted_find(call->daemon, call->uid, request->session) :
					  call->own;
	if (!call->target || !call_sees(call, call->target) ||
	    (methods[request->method].changes && call->target->phase != HOSTED_RUNNING))
		return diag_fix(call->diag,
				diag_set(call->diag, -ESRCH, "you have no running session '%.80s'",
					 request->session ?: ""),
				"see 'cordon ps'%s",
				call->uid ? "" : ", and give the id if users share the name");
	if (call->target == call->own && methods[request->method].inside != INSIDE_OWN)
		return call_refuse_inside(call);
	return 0;
}

int method_call(struct client *client, size_t request_bytes, json_t **reply, struct diag *diag)
{
	const struct request *request = &client->request;
	struct call call = {
		.client = client,
		.daemon = client->daemon,
		.request = request,
		.request_bytes = request_bytes,
		.uid = client->peer.credentials.uid,
		.own = hosted_find_by_cgroup(client->daemon, client->peer.mark.session),
		.diag = diag,
	};
	int r;

	if (client->peer.mark.session && !call.own)
		return diag_set(diag, -ESRCH, "the caller's session has ended");
	if (!client->privileged &&
	    methods[request->method].inside < (call.own ? INSIDE_NESTED : INSIDE_OWN))
		return call_refuse_inside(&call);
	r = methods[request->method].targeted ? call_find_target(&call) : 0;
	r = r ?: methods[request->method].run(&call);
	*reply = call.reply;
	return r;
}
