#include "daemon/session/state.h"

#include <fcntl.h>
#include <sys/pidfd.h>
#include <sys/stat.h>

#include "base/io.h"
#include "daemon/cgroup/caller_limits.h"
#include "daemon/tables/store.h"
#include "proto/message.h"

/* Raise ABI_VERSION with it: by that the package knows an upgrade that would end sessions. */
#define STATE_VERSION 6
#define STATE_FORMAT "{si sI sI si sI sI so so so so sb sb si sI sI so}"

static char *state_path(const char *id)
{
	return xasprintf(STATE_DIRECTORY "/%s", id);
}

static json_t *policies_save(const struct hosted *hosted, struct buf *attached)
{
	json_t *policies = json_object();

	for (size_t kind = 0; kind < LAYER_KINDS; kind++)
		if (hosted->has_policy[kind])
			json_object_set_new(policies, layer_kind_names[kind],
					    message_attach(attached, &hosted->policies[kind]));
	json_object_set_new(policies, layer_kind_names[LAYER_VET],
			    message_attach(attached, &hosted->watched));
	return policies;
}

/* An older file would bring back what has been revoked since, so then there had better be none. */
int state_save(const struct hosted *hosted)
{
	_cleanup_(buf_clear) struct buf attached = { 0 }, text = { 0 };
	json_auto_t *state = json_pack(
		STATE_FORMAT, "v", STATE_VERSION, "uid", (json_int_t)hosted->kernel.uid, "gid",
		(json_int_t)hosted->gid, "launcher", hosted->launcher, "token",
		(json_int_t)hosted->launcher_token, "weight", (json_int_t)hosted->weight,
		"description", json_incref(hosted->description), "policies",
		policies_save(hosted, &attached), "grants", grant_save(&hosted->grants.given),
		"refused", grant_save(&hosted->grants.refused), "read_only",
		hosted->layering.read_only, "pinned", hosted->layering.pinned, "ask", hosted->ask,
		"ask_timeout", (json_int_t)hosted->ask_timeout, "revision",
		(json_int_t)hosted->layering.revision, "managed", governance_save(hosted));
	_cleanup_free_ char *path = state_path(hosted->id);
	int r;

	message_write(&attached, state, &text);
	r = io_replace_file(path, 0600, text.at, text.count);
	if (r < 0) {
		daemon_warn(r, "cannot save session %s, so a restart would end it", hosted->id);
		unlink(path);
	}
	return r;
}

void state_remove(const struct hosted *hosted)
{
	_cleanup_free_ char *path = state_path(hosted->id);

	unlink(path);
}

static int policies_load(struct hosted *hosted, const struct buf *text, const json_t *policies)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };

	for (size_t kind = 0; kind < LAYER_KINDS; kind++) {
		const json_t *policy = json_object_get(policies, layer_kind_names[kind]);

		hosted->has_policy[kind] = policy;
		if ((policy || kind == LAYER_OWN) &&
		    message_detach(text->at, text->count, policy, &hosted->policies[kind], &diag) <
			    0)
			return -EINVAL;
	}
	return message_detach(text->at, text->count,
			      json_object_get(policies, layer_kind_names[LAYER_VET]),
			      &hosted->watched, &diag);
}

static __u64 cgroup_id_below(const struct hosted *hosted, const char *child)
{
	_cleanup_free_ char *name = xasprintf("%s/%s", hosted->cgroup, child);

	return cgroup_id(&hosted->daemon->tree, name);
}

static json_t *state_read(const char *id, struct buf *text)
{
	_cleanup_free_ char *path = state_path(id);
	size_t start;

	if (io_read_file(AT_FDCWD, path, SIZE_MAX, text) < 0)
		return NULL;
	start = message_line_start(text->at, text->count);
	return start < text->count ? json_loadb(text->at + start, text->count - start, 0, NULL) :
				     NULL;
}

static int state_load(struct hosted *hosted, const char *id)
{
	_cleanup_(buf_clear) struct buf text = { 0 };
	json_auto_t *state = state_read(id, &text);
	__u64 cgroup = cgroup_id_below(hosted, CGROUP_RUN);
	json_int_t uid, gid, token, weight, timeout, revision;
	json_t *description, *policies, *grants, *refused, *managed;
	int version, read_only, pinned, ask;

	if (strlen(id) != SESSION_ID_LENGTH ||
	    json_unpack(state, STATE_FORMAT, "v", &version, "uid", &uid, "gid", &gid, "launcher",
			&hosted->launcher, "token", &token, "weight", &weight, "description",
			&description, "policies", &policies, "grants", &grants, "refused", &refused,
			"read_only", &read_only, "pinned", &pinned, "ask", &ask, "ask_timeout",
			&timeout, "revision", &revision, "managed", &managed) < 0 ||
	    version != STATE_VERSION || ask < 0 || ask >= ASK_MODES ||
	    bpf_map_lookup_elem(hosted->daemon->maps.sessions, &cgroup, &hosted->kernel) < 0 ||
	    hosted->kernel.uid != uid)
		return -EINVAL;

	memcpy(hosted->id, id, sizeof(hosted->id));
	hosted->phase = HOSTED_RUNNING;
	hosted->adopted = true;
	hosted->gid = gid;
	hosted->launcher_token = token;
	hosted->weight = weight;
	hosted->description = json_incref(description);
	hosted->ask = ask;
	hosted->ask_timeout = timeout;
	hosted->layering.read_only = read_only;
	hosted->layering.pinned = pinned;
	hosted->layering.revision = revision;
	return policies_load(hosted, &text, policies)	    ?:
		       governance_load(hosted, managed)	    ?:
		       grant_load(hosted, grants, refused)  ?:
		       layering_adopt(hosted)		    ?:
		       cgroup_id_below(hosted, CGROUP_HELD) ? holding_prepare(hosted) :
							      0;
}

/* The token tells the launcher from a later process with its pid. */
static int state_find_launcher(struct hosted *hosted)
{
	_cleanup_close_ int pidfd = pidfd_open(hosted->launcher, 0);
	__u64 token;

	if (pidfd < 0 || bpf_map_lookup_elem(hosted->daemon->maps.launchers, &pidfd, &token) < 0 ||
	    token != hosted->launcher_token)
		return -ESRCH;
	hosted->launcher_pidfd = TAKE_FD(pidfd);
	return hosted_watch_launcher(hosted);
}

static void state_adopt_below(struct daemon *daemon, struct hosted *parent);

static void state_adopt_cgroup(struct daemon *daemon, struct hosted *parent, const char *cgroup)
{
	struct hosted *hosted = hosted_new(daemon, parent);
	int r;

	hosted->cgroup = xstrdup(cgroup);
	if (state_load(hosted, basename(cgroup)) == 0) {
		limits_watch(hosted);
		state_adopt_below(daemon, hosted);
		/* The command may have exited, and its launcher with it. */
		if (state_find_launcher(hosted) < 0)
			hosted_end(hosted, "unknown");
		return;
	}
	if (cgroup_is_populated(&daemon->tree, cgroup))
		fprintf(stderr, "cordond: ending session %s, which this version cannot adopt\n",
			basename(cgroup));
	r = cgroup_destroy(&daemon->tree, cgroup);
	caller_limits_release(&daemon->tree, cgroup);
	if (r < 0)
		daemon_warn(r, "cannot remove the stray cgroup %s", cgroup);
	hosted_free(hosted);
}

static void state_adopt_below(struct daemon *daemon, struct hosted *parent)
{
	_cleanup_(strv_clear) struct strv cgroups = { 0 };

	if (parent)
		cgroup_list(&daemon->tree, parent->cgroup, &cgroups);
	else
		cgroup_list_outermost(&daemon->tree, &cgroups);
	vec_foreach(cgroup, &cgroups)
		if (!parent || !streq(basename(*cgroup), CGROUP_RUN))
			state_adopt_cgroup(daemon, parent, *cgroup);
}

static void state_drop_stray_entries(struct daemon *daemon)
{
	VEC(__u64) strays = { 0 };
	struct session_entry session;
	__u64 id;

	for (int r = bpf_map_get_next_key(daemon->maps.sessions, NULL, &id); r == 0;
	     r = bpf_map_get_next_key(daemon->maps.sessions, &id, &id))
		if (bpf_map_lookup_elem(daemon->maps.sessions, &id, &session) == 0 &&
		    !hosted_find_by_cgroup(daemon, session.id))
			vec_push(&strays, id);
	vec_foreach(stray, &strays) {
		if (bpf_map_lookup_elem(daemon->maps.sessions, stray, &session) == 0 &&
		    session.id == *stray)
			maps_drop_session(&daemon->maps, &session);
		bpf_map_delete_elem(daemon->maps.sessions, stray);
	}
	vec_clear(&strays);
	table_store_drop_strays(daemon);
}

int state_adopt(struct daemon *daemon, struct diag *diag)
{
	_cleanup_(closedirp) DIR *directory = NULL;
	const struct dirent *entry;

	if ((mkdir(STATE_DIRECTORY, 0700) < 0 && errno != EEXIST) ||
	    !(directory = opendir(STATE_DIRECTORY)))
		return diag_set_errno(diag, -errno, "cannot open " STATE_DIRECTORY);

	state_adopt_below(daemon, NULL);
	state_drop_stray_entries(daemon);
	while ((entry = readdir(directory)))
		if (entry->d_name[0] != '.' && !hosted_find(daemon, 0, entry->d_name))
			unlinkat(dirfd(directory), entry->d_name, 0);
	return 0;
}
