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

/* What to do with a cgroup's session before those that are nested in it, and afterwards. */
struct visitor {
	int (*enter)(struct session *session); /* If this fails, the session is dropped. */
	void (*leave)(struct session *session);
};

static void visit(struct sessions *sessions, struct session *parent, const struct visitor *visitor)
{
	_cleanup_(strv_clear) struct strv cgroups = { 0 };

	if (parent)
		cgroup_list(sessions->tree, parent->cgroup, &cgroups);
	else
		cgroup_list_outermost(sessions->tree, &cgroups);
	vec_foreach(cgroup, &cgroups) {
		struct session *session;

		if (parent && streq(basename(*cgroup), CGROUP_RUN))
			continue;
		session = session_new(sessions, parent);
		session->cgroup = xstrdup(*cgroup);
		if (visitor->enter(session) < 0) {
			session_free(session);
			continue;
		}
		visit(sessions, session, visitor);
		if (visitor->leave)
			visitor->leave(session);
	}
}

static int session_list(struct session *session)
{
	int r = session_load(session);

	if (r == 0)
		session->phase = SESSION_RUNNING;
	return r;
}

void sessions_load_saved(struct sessions *sessions)
{
	visit(sessions, NULL, &(struct visitor){ .enter = session_list });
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
	state_share_later(session);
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

static int session_adopt(struct session *session)
{
	int r = session_restore(session);

	if (r < 0)
		stray_destroy(session->sessions->tree, session->cgroup);
	return r;
}

/* The command may have exited meanwhile, and its launcher with it. */
static void session_find_launcher(struct session *session)
{
	struct launcher *launcher = &session->launcher;

	launcher->pidfd =
		maps_open_launcher(session->sessions->maps, launcher->pid, launcher->token);
	if (launcher->pidfd < 0 || session_end_with_launcher(session) < 0)
		session_end(session, END_UNKNOWN);
}

static bool cgroup_is_known(void *sessions, __u64 id)
{
	return sessions_find_by_cgroup(sessions, id);
}

int sessions_adopt(struct sessions *sessions, struct diag *diag)
{
	_cleanup_(closedirp) DIR *directory = NULL;
	const struct dirent *entry;

	if ((mkdir(sessions->directory, 0700) < 0 && errno != EEXIST) ||
	    !(directory = opendir(sessions->directory)))
		return diag_set_errno(diag, -errno, "cannot open %s", sessions->directory);

	visit(sessions, NULL, &(struct visitor){ session_adopt, session_find_launcher });
	maps_drop_stray_sessions(sessions->maps, cgroup_is_known, sessions);
	table_store_drop_strays(sessions->tables);
	while ((entry = readdir(directory)))
		if (entry->d_name[0] != '.' && !sessions_find(sessions, 0, entry->d_name))
			unlinkat(dirfd(directory), entry->d_name, 0);
	return 0;
}
