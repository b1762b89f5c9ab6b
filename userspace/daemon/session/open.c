#include "daemon/session/open.h"

#include <sodium.h>

#include "base/pidfd.h"
#include "base/timestamp.h"
#include "daemon/cgroup/caller_limits.h"
#include "daemon/session/end.h"
#include "daemon/session/envelope.h"
#include "daemon/session/limits.h"
#include "daemon/session/quota.h"
#include "daemon/session/state.h"
#include "daemon/session/undo.h"

static int parent_check(const struct session *parent, uid_t uid, bool learns, struct diag *diag)
{
	if (parent->phase != SESSION_RUNNING || parent->uid != uid)
		return diag_set(diag, -EPERM, "session %s takes no nested one now", parent->id);
	if (session_depth(parent) >= SESSION_MAX_DEPTH) {
		diag_set(diag, -ELOOP, "sessions nest at most %d deep", SESSION_MAX_DEPTH);
		return diag_fix(diag, -ELOOP,
				"run the command without 'cordon run'; it is confined already");
	}
	if (learns && session_learner(parent))
		return diag_fix(diag,
				diag_set(diag, -EINVAL, "session %s is learning already",
					 session_learner(parent)->id),
				"leave out --learn; what this one does is recorded too");
	return 0;
}

static int name_check_free(const struct sessions *sessions, uid_t uid, const char *name,
			   struct diag *diag)
{
	sessions_foreach(other, sessions)
		if (name && other->uid == uid && other->phase != SESSION_ENDING &&
		    (streq(other->name ?: "", name) || streq(other->id, name)))
			return diag_fix(
				diag,
				diag_set(diag, -EEXIST, "a session named '%s' is running", name),
				"choose another name, or end it with 'cordon kill %s'", name);
	return 0;
}

static void session_take_call(struct session *session, struct call *call)
{
	const struct session *parent = session->parent;
	struct open_call *open = &call->open;

	session->name = TAKE_PTR(open->name);
	session->description = open->description;
	open->description = (struct description){ 0 };
	session->policies = call->policies;
	call->policies = (struct session_policies){ 0 };
	session->mode = open->read_only ? MODE_READ_ONLY : MODE_NORMAL;
	session->mode_is_pinned = open->read_only;
	session->wants_undo = open->undo;
	session->relay = open->relay;

	/* A nested session may ask less readily than its parent, and never more. */
	session->ask = open->ask ?: parent ? parent->ask : ASK_AUTO;
	if (parent && parent->ask < session->ask)
		session->ask = parent->ask;
	session->ask_timeout = parent ? parent->ask_timeout : ASK_TIMEOUT_SECONDS * USEC_PER_SEC;
	if (open->ask_timeout)
		session->ask_timeout = open->ask_timeout;

	for (size_t kind = 0; kind < LAYER_KINDS; kind++)
		session->weight += policy_weight(&session->policies.layers[kind]);
	session->weight += policy_weight(&session->policies.watched) +
			   policy_weight(&session->policies.programs) +
			   policy_weight(&session->policies.relayed);
}

int session_create(struct sessions *sessions, struct session *parent, const struct ucred *caller,
		   struct call *call, size_t call_bytes, struct session **ret, struct diag *diag)
{
	struct session *session;
	int r;

	if (caller->uid == 0 && !call->open.allow_root)
		return diag_fix(diag, diag_set(diag, -EPERM, "a session as root is no boundary"),
				"give --user NAME, or --allow-root");
	r = parent ? parent_check(parent, caller->uid, call->open.description.learn, diag) : 0;
	r = r ?: name_check_free(sessions, caller->uid, call->open.name, diag);
	if (r < 0)
		return r;

	session = session_new(sessions, parent);
	session->uid = session->entry.uid = caller->uid;
	session->launcher.pid = caller->pid;
	session->launcher.gid = caller->gid;
	session->weight = call_bytes;
	session_take_call(session, call);
	r = quota_check_session(session, diag);
	if (r < 0)
		session_free(session);
	else
		*ret = session;
	return r;
}

int session_open(struct session *session, int pidfd, struct diag *diag)
{
	struct launcher *launcher = &session->launcher;
	int r;

	launcher->pidfd = pidfd;
	launcher->token = timestamp_monotonic();
	r = maps_give_token(session->sessions->maps, pidfd, &launcher->token) ?:
		    session_end_with_launcher(session);
	if (r < 0)
		return diag_set_errno(diag, r, "cordond cannot watch the launcher");
	envelope_want(session);
	return 0;
}

static __u32 slot_find_free(const struct sessions *sessions)
{
	bool used[SESSION_SLOTS] = { true };
	__u32 slot = 0;

	sessions_foreach(session, sessions)
		used[session->entry.slot] = true;
	while (used[slot])
		slot++;
	return slot;
}

/* An outermost session's cgroup lies below the copies of its caller's limits. */
static int session_create_cgroup(struct session *session, const char *copies)
{
	const struct cgroup_tree *tree = session->sessions->tree;
	_cleanup_free_ char *name = NULL, *run = NULL;
	int r;

	do
		snprintf(session->id, sizeof(session->id), "%08x", randombytes_random());
	while (sessions_find(session->sessions, 0, session->id));

	name = session->parent ? xasprintf("%s/%s", session->parent->cgroup, session->id) :
				 xasprintf("%s%s", copies, session->id);
	run = xasprintf("%s/" CGROUP_RUN, name);
	r = cgroup_create(tree, name);
	if (r < 0) {
		caller_limits_release(tree, name);
		return r;
	}
	session->cgroup = TAKE_PTR(name);
	r = cgroup_create(tree, run);
	if (r == 0)
		session->entry.id = cgroup_id(tree, run);
	return r;
}

int session_install(struct session *session, struct diag *diag)
{
	const struct sessions *sessions = session->sessions;
	struct session_entry *entry = &session->entry;
	_cleanup_free_ char *copies = NULL;
	int r = quota_check_session(session, diag);
	struct envelope *envelope;

	if (r == 0 && !session->parent)
		r = caller_limits_copy(sessions->tree, session->launcher.pid,
				       session->launcher.pidfd, &copies, diag);
	if (r < 0)
		return r;

	entry->slot = slot_find_free(sessions);
	session->started = timestamp_now();
	r = session_create_cgroup(session, copies);
	entry->depth = session_depth(session);
	entry->has_agent = session_has_agent(session);
	for (const struct session *at = session; at; at = at->parent)
		entry->line[at->entry.depth - 1] = at->entry.id;

	envelope = session_envelope(session);
	*envelope = (struct envelope){ .session = entry->id,
				       .relay = session->parent ?
							session_envelope(session->parent)->relay :
							session->relay };
	/* With one key for a whole tree, a "no" also holds in nested sessions. */
	if (session->parent)
		memcpy(envelope->digest_key, session_envelope(session->parent)->digest_key,
		       sizeof(envelope->digest_key));
	else
		randombytes_buf(envelope->digest_key, sizeof(envelope->digest_key));

	r = r ?: maps_put_session(sessions->maps, entry->id, entry) ?: state_save(session);
	if (r < 0)
		return diag_set_errno(diag, r, "cordond cannot set up the session");
	return undo_attach(session, diag) ?: limits_apply(session, diag);
}

bool session_may_be_entered(const struct session *session, uid_t uid)
{
	return session->phase == SESSION_RUNNING && uid == session->uid && !session->held_cgroup &&
	       !session_count_processes(session);
}

int session_enter(struct session *session, pid_t pid, int pidfd, const struct launch *launch,
		  struct diag *diag)
{
	_cleanup_free_ char *run = xasprintf("%s/" CGROUP_RUN, session->cgroup);
	int r;

	session->entry.launch = *launch;
	r = maps_put_session(session->sessions->maps, session->entry.id, &session->entry) ?:
		    cgroup_add(session->sessions->tree, run, pid);
	/* If the process is alive after the move, it also owned its pid during the move. */
	if (r == 0 && pidfd_is_alive(pidfd))
		return 0;
	session_end(session, END_LAUNCHER_DIED);
	return diag_set_errno(diag, r ?: -ESRCH, "cordond cannot move the command into its cgroup");
}
