/* Opening a session, and letting its first process in. */
#include "daemon/session/session.h"

#include <sodium.h>

#include "base/timestamp.h"
#include "daemon/api/server.h"
#include "daemon/ask/requests.h"
#include "daemon/audit/refusals.h"
#include "daemon/cgroup/caller_limits.h"
#include "daemon/dns/names.h"
#include "daemon/managed/descriptors.h"
#include "daemon/mounts/watch.h"
#include "daemon/session/quota.h"
#include "daemon/session/state.h"

static __u32 slot_find_free(const struct daemon *daemon)
{
	bool used[SESSION_SLOTS] = { true };
	__u32 slot = 0;

	vec_foreach(hosted, &daemon->sessions)
		used[(*hosted)->kernel.slot] = true;
	while (used[slot])
		slot++;
	return slot;
}

static int hosted_create_cgroup(struct hosted *hosted, const char *twins)
{
	const struct cgroup_tree *tree = &hosted->daemon->tree;
	_cleanup_free_ char *name = NULL, *run = NULL;
	int r;

	do
		snprintf(hosted->id, sizeof(hosted->id), "%08x", randombytes_random());
	while (hosted_find(hosted->daemon, 0, hosted->id));
	name = hosted->parent ? xasprintf("%s/%s", hosted->parent->cgroup, hosted->id) :
				xasprintf("%s%s", twins, hosted->id);
	run = xasprintf("%s/" CGROUP_RUN, name);
	r = cgroup_create(tree, name);
	if (r < 0) {
		caller_limits_release(tree, name);
		return r;
	}
	hosted->cgroup = TAKE_PTR(name);
	r = cgroup_create(tree, run);
	if (r == 0)
		hosted->kernel.id = cgroup_id(tree, run);
	return r;
}

int hosted_install(struct hosted *hosted, struct diag *diag)
{
	struct daemon *daemon = hosted->daemon;
	_cleanup_free_ char *twins = NULL;
	int r = quota_check_session(hosted, diag);

	if (r == 0 && !hosted->parent)
		r = caller_limits_copy(&daemon->tree, hosted->launcher, hosted->launcher_pidfd,
				       &twins, diag);
	if (r < 0)
		return r;
	hosted->kernel.slot = slot_find_free(daemon);
	*hosted_envelope(hosted) = (struct envelope){ 0 };
	randombytes_buf(hosted_envelope(hosted)->digest_key, crypto_shorthash_KEYBYTES);
	if (hosted->parent)
		memcpy(hosted_envelope(hosted)->digest_key,
		       hosted_envelope(hosted->parent)->digest_key, crypto_shorthash_KEYBYTES);
	json_object_set_new(hosted->description, "started",
			    json_string(timestamp_format(timestamp_now()).text));

	r = hosted_create_cgroup(hosted, twins);
	hosted_envelope(hosted)->session = hosted->kernel.id;
	hosted->kernel.depth = hosted_depth(hosted);
	for (const struct hosted *at = hosted; at; at = at->parent)
		hosted->kernel.line[at->kernel.depth - 1] = at->kernel.id;
	r = r ?: maps_put_session(&daemon->maps, hosted->kernel.id, &hosted->kernel);
	r = r ?: state_save(hosted);
	if (r < 0)
		return diag_set_errno(diag, r, "cordond cannot set up the session");
	return limits_apply(hosted, diag);
}

void hosted_announce(struct hosted *hosted)
{
	json_auto_t *reply = NULL;

	hosted->phase = HOSTED_RUNNING;
	names_admit_local(hosted);
	limits_watch(hosted);
	desk_review(hosted);
	reply = json_pack("{sb ss ss++ sI ss* sO*}", "vets", hosted_vetter(hosted) == hosted,
			  "session", hosted->id, "cgroup", hosted->daemon->tree.path, "/",
			  hosted->cgroup, "seq", (json_int_t)audit_session_start(hosted), "parent",
			  hosted->parent ? hosted->parent->id : NULL, "managed",
			  hosted_outermost(hosted)->governance.latest.json);
	server_settle(hosted->daemon, hosted, reply);
}

/* The mark on a connection says where it was made, and a pid could since have passed to another. */
static int peer_check_place(const struct hosted *hosted, const struct peer *peer, struct diag *diag)
{
	if (!hosted->parent ? !peer->mark.session :
			      peer->mark.session == hosted->parent->kernel.id &&
				      peer_is_in(hosted->daemon, peer, hosted->parent->cgroup))
		return 0;
	return diag_set(diag, -EPERM, "the caller is not in the enclosing session");
}

static int name_check_free(const struct daemon *daemon, uid_t uid, const char *name,
			   struct diag *diag)
{
	vec_foreach(entry, &daemon->sessions) {
		const struct hosted *other = *entry;

		if (name && other->kernel.uid == uid && other->phase != HOSTED_ENDING &&
		    (streq(hosted_name(other) ?: "", name) || streq(other->id, name)))
			return diag_fix(
				diag,
				diag_set(diag, -EEXIST, "a session named '%s' is running", name),
				"choose another name, or end it with 'cordon kill %s'", name);
	}
	return 0;
}

static int hosted_take_launcher(struct hosted *hosted, const struct peer *peer, struct diag *diag)
{
	struct daemon *daemon = hosted->daemon;
	int r = mount_watch_refresh(daemon);

	if (r < 0)
		return diag_set_errno(diag, r, "cordond cannot read the mounts");
	hosted->launcher = peer->credentials.pid;
	hosted->launcher_pidfd = peer_open_launcher(daemon, peer, diag);
	if (hosted->launcher_pidfd < 0)
		return hosted->launcher_pidfd;
	r = peer_check_place(hosted, peer, diag);
	if (r < 0)
		return r;

	/* A process that launches several sessions keeps its first token. */
	hosted->launcher_token = timestamp_monotonic();
	bpf_map_update_elem(daemon->maps.launchers, &hosted->launcher_pidfd,
			    &hosted->launcher_token, BPF_NOEXIST);
	r = bpf_map_lookup_elem(daemon->maps.launchers, &hosted->launcher_pidfd, &hosted->launcher_token) ?:
		    hosted_watch_launcher(hosted);
	return r < 0 ? diag_set_errno(diag, r, "cordond cannot watch the launcher") : 0;
}

static int parent_check(const struct hosted *parent, uid_t uid, struct diag *diag)
{
	if (parent->phase != HOSTED_RUNNING || parent->kernel.uid != uid)
		return diag_set(diag, -EPERM, "session %s takes no nested one now", parent->id);
	if (hosted_depth(parent) < SESSION_MAX_DEPTH)
		return 0;
	return diag_fix(diag,
			diag_set(diag, -ELOOP, "sessions nest at most %d deep", SESSION_MAX_DEPTH),
			"run the command without 'cordon run'; it is confined already");
}

/* A nested session may ask less readily than its parent, and never more. */
static int hosted_take_request(struct hosted *hosted, struct request *request, struct diag *diag)
{
	const struct hosted *parent = hosted->parent;

	hosted->description = json_incref(request->description);
	if (hosted_learner(parent) && hosted_learner(hosted) == hosted)
		return diag_fix(diag,
				diag_set(diag, -EINVAL, "session %s is learning already",
					 hosted_learner(parent)->id),
				"leave out --learn; what this one does is recorded too");
	hosted->layering.read_only = hosted->layering.pinned = request->read_only;
	hosted->ask = request->ask >= 0 ? (enum ask_mode)request->ask :
		      parent		? parent->ask :
					  ASK_AUTO;
	if (parent && parent->ask < hosted->ask)
		hosted->ask = parent->ask;
	hosted->ask_timeout = request->span  ?:
				      parent ? parent->ask_timeout :
					       ASK_TIMEOUT_SECONDS * USEC_PER_SEC;
	for (size_t kind = 0; kind < LAYER_KINDS; kind++) {
		hosted->has_policy[kind] = request->has_policy[kind];
		hosted->policies[kind] = request->policies[kind];
		request->policies[kind] = (struct policy){ 0 };
		/* The state file has the rules again, and so has a build that waits. */
		hosted->weight += 3 * hosted->policies[kind].block_bytes;
	}
	hosted->watched = request->watched;
	request->watched = (struct policy){ 0 };
	hosted->weight += 3 * hosted->watched.block_bytes;
	return 0;
}

int hosted_open(struct daemon *daemon, struct hosted *parent, const struct peer *peer,
		struct request *request, size_t request_bytes, struct hosted **ret,
		struct diag *diag)
{
	uid_t uid = peer->credentials.uid;
	struct hosted *hosted;
	int r;

	if (uid == 0 && !request->allow_root)
		return diag_fix(diag, diag_set(diag, -EPERM, "a session as root is no boundary"),
				"give --user NAME, or --allow-root");
	r = parent ? parent_check(parent, uid, diag) : 0;
	r = r ?: name_check_free(daemon, uid, json_member_text(request->description, "name"), diag);
	if (r < 0)
		return r;

	hosted = hosted_new(daemon, parent);
	hosted->kernel.uid = uid;
	hosted->gid = peer->credentials.gid;
	hosted->weight = request_bytes;
	r = hosted_take_request(hosted, request, diag) ?: quota_check_session(hosted, diag);
	r = r ?: hosted_take_launcher(hosted, peer, diag);
	if (r < 0) {
		hosted_free(hosted);
		return r;
	}
	managed_refresh(daemon);
	layering_start(hosted);
	*ret = hosted;
	return 0;
}

int hosted_enter(struct hosted *hosted, const struct peer *peer, struct diag *diag)
{
	struct daemon *daemon = hosted->daemon;
	_cleanup_free_ char *run = xasprintf("%s/" CGROUP_RUN, hosted->cgroup);
	_cleanup_close_ int pidfd = -1;
	int r;

	if (hosted->phase != HOSTED_RUNNING || peer->credentials.uid != hosted->kernel.uid ||
	    hosted->holding.cgroup || hosted_count_processes(hosted))
		return diag_set(diag, -EPERM, "session %s cannot be entered now", hosted->id);
	pidfd = peer_open_entrant(peer, hosted->launcher, diag);
	if (pidfd < 0)
		return pidfd;
	r = peer_check_place(hosted, peer, diag);
	r = r ?: descriptors_check(hosted, peer->credentials.pid, true, diag);
	if (r < 0)
		return r;

	hosted->kernel.launch = peer->mark.launch;
	r = maps_put_session(&daemon->maps, hosted->kernel.id, &hosted->kernel) ?:
		    cgroup_add(&daemon->tree, run, peer->credentials.pid);
	/* Alive after the move, it was also the owner of its pid during it. */
	if (r == 0 && !pidfd_is_alive(pidfd))
		r = -ESRCH;
	if (r < 0) {
		hosted_end(hosted, "launcher-died");
		return diag_set_errno(diag, r, "cordond cannot move the command into its cgroup");
	}
	/* Again, for what a client that does not wait for the reply has opened meanwhile. */
	r = descriptors_check(hosted, peer->credentials.pid, false, diag);
	if (r < 0)
		hosted_end(hosted, "policy-failed");
	return r;
}
