#include "daemon/unload.h"

#include "base/tree.h"
#include "daemon/cgroup/cgroup.h"
#include "proto/wire.h"

static int tree_find(struct cgroup_tree *tree, struct diag *diag)
{
	_cleanup_(mounts_clear) struct mounts mounts = { 0 };
	int r = mounts_load(MOUNTS_SELF, &mounts);

	if (r < 0)
		return diag_set_errno(diag, r, "cannot read " MOUNTS_SELF);
	r = cgroup_tree_find(&mounts, tree, diag);
	return r == -ENOENT ? 0 : r;
}

int unload_list_sessions(struct strv *ids, struct diag *diag)
{
	_cleanup_(cgroup_tree_close) struct cgroup_tree tree = { .fd = -1 };
	_cleanup_(strv_clear) struct strv cgroups = { 0 };
	int r = tree_find(&tree, diag);

	if (r < 0 || tree.fd < 0)
		return r;
	cgroup_list_outermost(&tree, &cgroups);
	vec_foreach(cgroup, &cgroups)
		if (cgroup_is_populated(&tree, *cgroup))
			strv_add(ids, basename(*cgroup));
	return 0;
}

static int cgroups_destroy(struct diag *diag)
{
	_cleanup_(cgroup_tree_close) struct cgroup_tree tree = { .fd = -1 };
	_cleanup_(strv_clear) struct strv cgroups = { 0 };
	int r = tree_find(&tree, diag);

	if (r < 0 || tree.fd < 0)
		return r;
	cgroup_list(&tree, ".", &cgroups);
	vec_foreach(cgroup, &cgroups) {
		r = streq(*cgroup, CGROUP_KEEPER) ? 0 : cgroup_destroy(&tree, *cgroup);
		if (r < 0)
			return diag_fix(
				diag,
				diag_set_errno(diag, r, "cannot remove %s/%s", tree.path, *cgroup),
				"try again when its processes have ended; they stay confined");
	}
	cgroup_tree_remove_own(&tree);
	return 0;
}

static int directory_remove(const char *path, struct diag *diag)
{
	int r = tree_remove(path);

	return r < 0 ? diag_set_errno(diag, r, "cannot remove %s", path) : 0;
}

int unload(bool end_sessions, struct diag *diag)
{
	_cleanup_(strv_clear) struct strv ids = { 0 };
	int r = unload_list_sessions(&ids, diag);

	if (r == 0 && ids.count && !end_sessions) {
		diag_set(diag, -EBUSY, "session %s is running, and would be set free", ids.at[0]);
		return diag_fix(diag, -EBUSY, "let all sessions finish, or add --end-sessions");
	}
	r = r ?: cgroups_destroy(diag);
	r = r ?: directory_remove(PIN_DIRECTORY, diag);
	return r ?: directory_remove(RUN_DIRECTORY, diag);
}
