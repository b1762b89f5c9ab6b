#include "daemon/api/methods.h"

#include "daemon/ask/answer.h"
#include "daemon/ask/janitor.h"
#include "daemon/ask/publish.h"
#include "daemon/ask/relayed.h"
#include "daemon/audit/reader.h"
#include "daemon/audit/relayed.h"
#include "daemon/kernel/loader.h"
#include "daemon/managed/descriptors.h"
#include "daemon/session/change.h"
#include "daemon/session/end.h"
#include "daemon/session/layers.h"
#include "daemon/session/open.h"
#include "daemon/session/undo.h"
#include "daemon/vet/action.h"

struct serving {
	const struct services *services;
	const struct peer *peer;
	uid_t uid;
	struct call *call;
	size_t call_bytes;
	struct session *own;	/* This is the caller's session, or NULL. */
	struct session *target; /* This is the running session that the call names. */
	struct reply reply;	/* It owns its values. */
	struct method_result *result;
	struct diag *diag;
};

static int serving_await(struct serving *serving, enum awaited awaits, struct session *session)
{
	serving->result->awaits = awaits;
	serving->result->session = session;
	return 0;
}

/* The mark on a connection says where it was made, and a pid could since have passed to another. */
static int peer_check_place(const struct peer *peer, const struct session *session,
			    struct diag *diag)
{
	const struct session *parent = session->parent;

	if (!parent && !peer->mark.session)
		return 0;
	if (parent && peer->mark.session == parent->entry.id &&
	    peer_is_in(peer, session->sessions->tree, parent->cgroup))
		return 0;
	return diag_set(diag, -EPERM, "the caller is not in the enclosing session");
}

static int launcher_open(struct serving *serving, struct session *session)
{
	struct mount_watch *mounts = serving->services->mounts;
	_cleanup_close_ int pidfd = -1;
	int r = mount_watch_refresh(mounts);

	if (r < 0)
		return diag_set_errno(serving->diag, r, "cordond cannot read the mounts");
	pidfd = peer_open_launcher(serving->peer, &mounts->mounts, serving->diag);
	r = pidfd < 0 ? pidfd : peer_check_place(serving->peer, session, serving->diag);
	return r ?: session_open(session, TAKE_FD(pidfd), serving->diag);
}

static int method_open(struct serving *serving)
{
	struct session *session = NULL;
	int r = session_create(serving->services->sessions, serving->own,
			       &serving->peer->credentials, serving->call, serving->call_bytes,
			       &session, serving->diag);

	if (r < 0)
		return r;
	r = launcher_open(serving, session);
	if (r < 0) {
		session_free(session);
		return r;
	}
	managed_files_refresh(serving->services->managed);
	return serving_await(serving, AWAITS_SESSION, session);
}

json_t *method_opened(const struct session *session, uint64_t seq)
{
	_cleanup_free_ char *cgroup =
		xasprintf("%s/%s", session->sessions->tree->path, session->cgroup);
	const struct reply reply = { METHOD_OPEN,
				     .opened = { (char *)session->id, cgroup, seq,
						 session->parent ? session->parent->id : NULL,
						 session_vetter(session) == session,
						 session_outermost(session)->managed.latest,
						 undo_is_on(session) } };

	return codec_encode(&reply_codec, &reply);
}

static int method_enter(struct serving *serving)
{
	struct audit *audit = serving->services->audit;
	const struct peer *peer = serving->peer;
	struct session *session = serving->target;
	pid_t pid = peer->credentials.pid;
	struct diag *diag = serving->diag;
	_cleanup_close_ int pidfd = -1;
	int r;

	if (!session_may_be_entered(session, serving->uid))
		return diag_set(diag, -EPERM, "session %s cannot be entered now", session->id);
	pidfd = peer_open_entrant(peer, session->launcher.pid, diag);
	r = pidfd < 0 ? pidfd : peer_check_place(peer, session, diag);
	r = r ?: descriptors_check(audit, session, pid, true, diag);
	r = r ?: session_enter(session, pid, pidfd, &peer->mark.launch, diag);
	if (r < 0)
		return r;
	/* A client that does not wait for the reply may have opened more meanwhile. */
	r = descriptors_check(audit, session, pid, false, diag);
	if (r < 0)
		session_end(session, END_POLICY_FAILED);
	return r;
}

static int method_kill(struct serving *serving)
{
	bool is_launcher = serving->peer->credentials.pid == serving->target->launcher.pid;

	session_end(serving->target, is_launcher ? END_EXITED : END_KILLED);
	return serving_await(serving, AWAITS_SESSION, serving->target);
}

json_t *method_killed(const struct session *session)
{
	const struct reply reply = { METHOD_KILL, .was_uneventful = !session->is_adopted &&
								    !session->is_eventful &&
								    !session_has_agent(session) };

	return codec_encode(&reply_codec, &reply);
}

static bool caller_sees(const struct serving *serving, const struct session *session)
{
	if (serving->own)
		return session->entry.id && session_encloses(serving->own, session);
	return session->entry.id && (serving->uid == 0 || session->uid == serving->uid);
}

static void session_describe(struct session *session, struct session_info *ret)
{
	_cleanup_free_ char *cgroup =
		xasprintf("%s/%s", session->sessions->tree->path, session->cgroup);
	const struct session_info info = {
		.self = { session->id, session->name },
		.uid = session->uid,
		.launcher = session->launcher.pid,
		.cgroup = cgroup,
		.processes = session_count_processes(session),
		.refusals = session->refusals,
		.mode = session->tables.current.mode,
		.ask = session->ask,
		.ask_timeout = session->ask_timeout,
		.parent = session->parent ? session->parent->id : NULL,
		.description = session->description,
		.started = session->started,
	};

	codec_copy(&session_info_codec, &info, ret);
}

static int method_ps(struct serving *serving)
{
	typeof(serving->reply.sessions) *list = &serving->reply.sessions;

	vec_reserve(list, serving->services->sessions->all.count);
	sessions_foreach(session, serving->services->sessions)
		if (caller_sees(serving, session))
			session_describe(session, &list->at[list->count++]);
	return 0;
}

static int method_status(struct serving *serving)
{
	const struct services *services = serving->services;
	struct status *status = &serving->reply.status;

	*status = (struct status){ .version = xstrdup(CORDON_VERSION),
				   .programs = loader_count_programs(),
				   .untried = services->untried_checks,
				   .log_ok = log_store_healthy(services->audit->log->store) };
	sessions_foreach(session, services->sessions)
		status->sessions += caller_sees(serving, session);
	managed_files_refresh(services->managed);
	for (size_t i = 0; i < MANAGED_FILES; i++)
		if (services->managed->at[i].good || services->managed->at[i].error.message)
			vec_push(&status->managed, managed_file_status(&services->managed->at[i]));
	if (!serving->own)
		status->counters = log_counters(services->audit->log, serving->uid);
	return 0;
}

static void grants_describe(const struct grant_list *list, struct grants *ret)
{
	vec_reserve(ret, list->count);
	vec_foreach(entry, list)
		codec_copy(&grant_codec, &entry->grant, &ret->at[ret->count++]);
}

static int method_policy(struct serving *serving)
{
	struct session_view *view = &serving->reply.view;

	session_describe(serving->target, &view->info);
	for (size_t number = 0; number < LEARNING_LAYER; number++)
		if (number != AGENT_LAYER)
			session_add_layer(serving->target, number, 0, &view->layers);
	grants_describe(&serving->target->grants, &view->grants);
	grants_describe(&serving->target->refused, &view->refused);
	return 0;
}

static int method_log(struct serving *serving)
{
	struct method_result *result = serving->result;
	struct audit *audit = serving->services->audit;
	struct log_call *log = &serving->call->log;
	const struct log_query query = {
		.all_users = serving->uid == 0 && !serving->own,
		.uid = serving->uid,
		.after = log->after,
		.session = serving->call->session,
		.within = serving->own ? serving->own->id : NULL,
		.event = record_event_names[log->event],
		.since_usec = log->since,
	};
	_cleanup_(log_batch_clear) struct log_batch batch = { 0 };
	int r;

	if (result->awaits != AWAITS_LOG)
		audit_drain(audit);
	r = log_store_query(audit->log->store, &query, &batch);
	if (r < 0)
		return diag_set_errno(serving->diag, r, "cordond cannot read the log");
	if (!log->wait || batch.count || batch.more) {
		result->line = batch.reply;
		batch.reply = (struct buf){ 0 };
		return serving_await(serving, AWAITS_NOTHING, NULL);
	}
	log->after = batch.next;
	return serving_await(serving, AWAITS_LOG, NULL);
}

static int method_grant(struct serving *serving)
{
	struct grant_call *grant = &serving->call->grant;

	/* Whatever a client calls them, these are a person's grants. */
	vec_foreach(rule, &grant->grants.rules) {
		rule->effect = EFFECT_GRANT;
		rule->origin = ORIGIN_USER;
		free(rule->source);
		rule->source = xstrdup("grant");
	}
	return session_grant(serving->target, &grant->grants, grant->span, &grant->lost,
			     serving->diag);
}

static int method_revoke(struct serving *serving)
{
	session_revoke(serving->target, &serving->call->grant.grants, &serving->reply.revoked);
	return 0;
}

static int method_mode(struct serving *serving)
{
	enum session_mode mode = serving->call->read_only ? MODE_READ_ONLY : MODE_NORMAL;

	serving->reply.changed = mode != serving->target->mode;
	return session_set_mode(serving->target, mode, serving->diag);
}

static int method_requests(struct serving *serving)
{
	audit_drain(serving->services->audit);
	requests_list(serving->services->requests, serving->uid, &serving->reply.requests);
	return 0;
}

/* The server does the rest, since the connection is what counts. */
static int method_watch(struct serving *serving)
{
	if (serving->target && serving->target->parent)
		return diag_set(serving->diag, -EINVAL,
				"a nested session has no approver of its own");
	serving->result->watched = serving->target ? serving->target->entry.id : 0;
	return 0;
}

static int method_prolong(struct serving *serving)
{
	requests_prolong(serving->services->requests, serving->uid, serving->target);
	return 0;
}

static int method_answer(struct serving *serving)
{
	const struct answer *answer = &serving->call->answer;
	const struct approver by = { serving->uid, serving->peer->credentials.pid, answer->via };
	struct session *changing = NULL;
	int r = requests_answer(serving->services->requests, &by, answer, &serving->reply.ended,
				&changing, serving->diag);

	return changing ? serving_await(serving, AWAITS_CHANGE, changing) : r;
}

static int method_tool(struct serving *serving)
{
	const char *prompt = serving->call->tool.prompt;

	if (!serving->own)
		return diag_set(serving->diag, -ESRCH, "the caller is in no session");
	if (prompt && undo_is_on(serving->own))
		undo_add_checkpoint(serving->own, true, prompt, &(uint64_t){ 0 }, NULL);
	serving->reply.tool_news =
		audit_report_tool(serving->services->audit, serving->own, &serving->call->tool);
	return 0;
}

static int method_watched(struct serving *serving)
{
	const struct session *owner = session_vetter(serving->target) ?: serving->target;

	codec_copy(&policy_codec, &owner->policies.watched, &serving->reply.watched);
	return 0;
}

static int method_vet(struct serving *serving)
{
	return action_run(serving->services->vetting, &serving->peer->credentials,
			  serving->call->session, &serving->call->vet, &serving->reply.vet_news,
			  serving->diag);
}

static int method_vet_more(struct serving *serving)
{
	struct policy *watched = &serving->call->policies.watched;
	struct session *session = serving->target;

	if (session != session_vetter(session) ||
	    serving->peer->credentials.pid != session->launcher.pid ||
	    watched->rules.count < session->policies.watched.rules.count)
		return diag_set(serving->diag, -EPERM,
				"only its launcher adds to what a session vets");
	return session_watch_more(session, watched, serving->diag);
}

static int method_checkpoint(struct serving *serving)
{
	struct checkpoint_made *made = &serving->reply.checkpoint;

	made->session = xstrdup(session_outermost(serving->target)->id);
	return undo_add_checkpoint(serving->target, false, serving->call->label, &made->number,
				   serving->diag);
}

/* The server thaws the session, since the connection is what counts. */
static int method_freeze(struct serving *serving)
{
	struct session *session = serving->target;
	const struct cgroup_tree *tree = session->sessions->tree;
	int r;

	if (session->is_frozen)
		return diag_set(serving->diag, -EBUSY, "a prompt or an undo has it frozen already");
	janitor_ensure(serving->services->requests->holds);
	r = cgroup_write(tree, session->cgroup, "cgroup.freeze", "1");
	if (r < 0)
		return diag_set_errno(serving->diag, r, "cordond cannot freeze session %s",
				      session->id);
	session->is_frozen = true;
	serving->result->frozen = session->entry.id;
	serving->reply.cgroup = xasprintf("%s/%s", tree->path, session->cgroup);
	return 0;
}

/* Finds the session that has sent a relayed request. Not even root speaks for another's relay. */
static int serving_find_sender(const struct serving *serving, struct session **ret)
{
	struct session *outermost = serving->target;
	struct session *sender =
		sessions_find_by_cgroup(outermost->sessions, serving->call->relayed.cgroup);

	*ret = sender && session_encloses(outermost, sender) ? sender : outermost;
	if (serving->own || outermost->uid != serving->uid || outermost->parent)
		return diag_set(
			serving->diag, -EPERM,
			"only the relay of your own outermost session reports its requests");
	return 0;
}

static int method_relayed(struct serving *serving)
{
	struct session *sender;
	int r = serving_find_sender(serving, &sender);

	if (r == 0)
		relayed_log(serving->services->audit, sender, &serving->call->relayed);
	return r;
}

static int method_relay_ask(struct serving *serving)
{
	struct session *sender;
	int r = serving_find_sender(serving, &sender);

	if (r < 0)
		return r;
	serving->result->request =
		requests_ask_relayed(serving->services->requests, sender, &serving->call->relayed,
				     &serving->reply.relayed);
	return serving_await(serving, serving->result->request ? AWAITS_ANSWER : AWAITS_NOTHING,
			     NULL);
}

/* What a session may do with a method. */
enum inside {
	INSIDE_NOTHING, /* The method needs the control socket, from outside every session. */
	INSIDE_NESTED,	/* A session may aim it at one that is nested in its own. */
	INSIDE_OWN,	/* It may aim it at itself too. */
};

static const struct {
	int (*run)(struct serving *serving);
	enum inside inside;
	bool targeted;	 /* It needs a session that the caller owns. */
	bool may_target; /* It may name one. */
	bool changes;	 /* That session must be running, and the reply waits for the change. */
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
	[METHOD_WATCH] = { method_watch, .may_target = true },
	[METHOD_ANSWER] = { .run = method_answer },
	[METHOD_TOOL] = { method_tool, .inside = INSIDE_OWN },
	[METHOD_WATCHED] = { method_watched, INSIDE_OWN, .targeted = true },
	[METHOD_VET] = { method_vet, .inside = INSIDE_NESTED },
	[METHOD_VET_MORE] = { method_vet_more, INSIDE_NESTED, .targeted = true, .changes = true },
	[METHOD_CHECKPOINT] = { method_checkpoint, .targeted = true },
	[METHOD_FREEZE] = { method_freeze, .targeted = true },
	[METHOD_PROLONG] = { method_prolong, .may_target = true },
	[METHOD_RELAYED] = { method_relayed, .targeted = true },
	[METHOD_RELAY_ASK] = { method_relay_ask, .targeted = true },
};

static int refuse_inside(struct diag *diag)
{
	return diag_fix(diag, diag_set(diag, -EPERM, "this cannot be done from inside a session"),
			"run the command in another terminal");
}

static int serving_find_target(struct serving *serving)
{
	const struct call *call = serving->call;
	struct session *target = serving->own;

	if (call->session)
		target = sessions_find(serving->services->sessions, serving->uid, call->session);
	if (!target || !caller_sees(serving, target) ||
	    (methods[call->method].changes && target->phase != SESSION_RUNNING)) {
		diag_set(serving->diag, -ESRCH, "you have no running session '%.80s'",
			 call->session ?: "");
		return diag_fix(serving->diag, -ESRCH, "see 'cordon ps'%s",
				serving->uid ? "" : ", and give the id if users share the name");
	}
	if (target == serving->own && methods[call->method].inside != INSIDE_OWN)
		return refuse_inside(serving->diag);
	serving->target = target;
	return 0;
}

int method_call(const struct services *services, const struct peer *peer, struct call *call,
		size_t call_bytes, struct method_result *result, struct diag *diag)
{
	struct serving serving = {
		.services = services,
		.peer = peer,
		.uid = peer->credentials.uid,
		.call = call,
		.call_bytes = call_bytes,
		.own = sessions_find_by_cgroup(services->sessions, peer->mark.session),
		.result = result,
		.diag = diag,
	};
	int r;

	if (peer->mark.session && !serving.own)
		return diag_set(diag, -ESRCH, "the caller's session has ended");
	if (!peer->is_privileged &&
	    methods[call->method].inside < (serving.own ? INSIDE_NESTED : INSIDE_OWN))
		return refuse_inside(diag);

	reply_init(&serving.reply, call->method);
	r = methods[call->method].targeted || (methods[call->method].may_target && call->session) ?
		    serving_find_target(&serving) :
		    0;
	r = r ?: methods[call->method].run(&serving);
	if (r == 0 && methods[call->method].changes)
		serving_await(&serving, AWAITS_CHANGE, serving.target);
	if (r == 0 && !result->reply && call->method != METHOD_OPEN)
		result->reply = codec_encode(&reply_codec, &serving.reply);
	reply_clear(&serving.reply);
	return r;
}
