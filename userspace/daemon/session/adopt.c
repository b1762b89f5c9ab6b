#include "daemon/session/adopt.h"

#include "daemon/cgroup/caller_limits.h"
#include "daemon/session/change.h"
#include "daemon/session/end.h"
#include "daemon/session/envelope.h"
#include "daemon/session/limits.h"
#include "daemon/session/state.h"

static __u64 child_cgroup_id(const struct session *session, const char *child)
{
	_cleanup_free_ char *name = xasprintf("%s/%s", session->cgroup, child);

	return cgroup_id(session->sessions->tree, name);
}

static int session_load(struct session *session)
{
	const char *id = basename(session->cgroup);

	if (strlen(id) != SESSION_ID_LENGTH || session_depth(session) > SESSION_MAX_DEPTH)
		return -EINVAL;
	memcpy(session->id, id, sizeof(session->id));
	if (state_load(session) < 0 ||
	    maps_get_session(session->sessions->maps, child_cgroup_id(session, CGROUP_RUN),
			     &session->entry) < 0 ||
	    session->entry.uid != session->uid)
		return -EINVAL;
	return 0;
}

static void load_cgroup(struct sessions *sessions, struct session *parent, const char *cgroup)
{
	_cleanup_(strv_clear) struct strv children = { 0 };
	struct session *session = session_new(sessions, parent);

	session->cgroup = xstrdup(cgroup);
	if (session_load(session) < 0) {
		session_free(session);
		return;
	}
	session->phase = SESSION_RUNNING;
	cgroup_list(sessions->tree, cgroup, &children);
	vec_foreach(child, &children)
		load_cgroup(sessions, session, *child);
}

void sessions_load_saved(struct sessions *sessions)
{
	_cleanup_(strv_clear) struct strv cgroups = { 0 };

	cgroup_list_outermost(sessions->tree, &cgroups);
	vec_foreach(cgroup, &cgroups)
		load_cgroup(sessions, NULL, *cgroup);
}

static int session_restore(struct session *session)
{
	if (session_load(session) < 0 || envelope_adopt(session) < 0 ||
	    (child_cgroup_id(session, CGROUP_HELD) && session_prepare_held_cgroup(session) < 0))
		return -EINVAL;

	session->phase = SESSION_RUNNING;
	session->is_adopted = true;
	if (!envelope_is_up_to_date(session))
		envelope_want(session);
	session_schedule_expiry(session);
	limits_watch(session);
	return 0;
}

static void stray_destroy(const struct cgroup_tree *tree, const char *cgroup)
{
	int r;

	if (cgroup_is_populated(tree, cgroup))
		fprintf(stderr, "cordond: ending session %s, which this version cannot adopt\n",
			basename(cgroup));
	r = cgroup_destroy(tree, cgroup);
	caller_limits_release(tree, cgroup);
	if (r < 0)
		loop_warn(r, "cannot remove the stray cgroup %s", cgroup);
}

static void adopt_cgroup(struct sessions *sessions, struct session *parent, const char *cgroup)
{
	_cleanup_(strv_clear) struct strv children = { 0 };
	struct session *session = session_new(sessions, parent);
	struct launcher *launcher = &session->launcher;

	session->cgroup = xstrdup(cgroup);
	if (session_restore(session) < 0) {
		stray_destroy(sessions->tree, cgroup);
		session_free(session);
		return;
	}
	cgroup_list(sessions->tree, cgroup, &children);
	vec_foreach(child, &children)
		if (!streq(basename(*child), CGROUP_RUN))
			adopt_cgroup(sessions, session, *child);

	/* The command may have exited meanwhile, and its launcher with it. */
	launcher->pidfd = maps_open_launcher(sessions->maps, launcher->pid, launcher->token);
	if (launcher->pidfd < 0 || session_end_with_launcher(session) < 0)
		session_end(session, END_UNKNOWN);
}

static bool cgroup_is_known(void *sessions, __u64 id)
{
	return sessions_find_by_cgroup(sessions, id);
}

int sessions_adopt(struct sessions *sessions, struct diag *diag)
{
	_cleanup_(strv_clear) struct strv cgroups = { 0 };
	_cleanup_(closedirp) DIR *directory = NULL;
	const struct dirent *entry;

	if ((mkdir(sessions->directory, 0700) < 0 && errno != EEXIST) ||
	    !(directory = opendir(sessions->directory)))
		return diag_set_errno(diag, -errno, "cannot open %s", sessions->directory);

	cgroup_list_outermost(sessions->tree, &cgroups);
	vec_foreach(cgroup, &cgroups)
		adopt_cgroup(sessions, NULL, *cgroup);
	maps_drop_stray_sessions(sessions->maps, cgroup_is_known, sessions);
	table_store_drop_strays(sessions->tables);
	while ((entry = readdir(directory)))
		if (entry->d_name[0] != '.' && !sessions_find(sessions, 0, entry->d_name))
			unlinkat(dirfd(directory), entry->d_name, 0);
	return 0;
}
