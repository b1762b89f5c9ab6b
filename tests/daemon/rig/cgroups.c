#include <sys/eventfd.h>

#include "base/path.h"
#include "daemon/cgroup/caller_limits.h"
#include "daemon/rig/kernel.h"

static VEC(struct fake_cgroup) all;
static uint64_t last_id = 100;
static uint64_t watched[4096]; /* This has the id of a cgroup for each descriptor. */

struct fake_cgroup *fake_cgroup(const char *name)
{
	vec_foreach(cgroup, &all)
		if (streq(cgroup->name, name))
			return cgroup;
	return NULL;
}

void fake_cgroups_reset(void)
{
	while (all.count)
		cgroup_remove(NULL, all.at[0].name);
}

int cgroup_create(const struct cgroup_tree *tree, const char *name)
{
	if (fake_cgroup(name))
		return -EEXIST;
	vec_push(&all, (struct fake_cgroup){ xstrdup(name), .id = ++last_id });
	return 0;
}

int cgroup_remove(const struct cgroup_tree *tree, const char *name)
{
	_cleanup_free_ char *top = xstrdup(name);

	for (size_t i = all.count; i--;) {
		if (!path_below(all.at[i].name, top))
			continue;
		free(all.at[i].name);
		vec_clear(&all.at[i].frozen);
		vec_remove(&all, i);
	}
	return 0;
}

int cgroup_destroy(const struct cgroup_tree *tree, const char *name)
{
	return cgroup_remove(tree, name);
}

uint64_t cgroup_id(const struct cgroup_tree *tree, const char *name)
{
	return fake_cgroup(name) ? fake_cgroup(name)->id : 0;
}

void cgroup_list(const struct cgroup_tree *tree, const char *name, struct strv *names)
{
	vec_foreach(cgroup, &all) {
		const char *rest = streq(name, ".") ? cgroup->name : path_below(cgroup->name, name);

		if (rest && *rest && !strchr(rest + 1, '/'))
			strv_add(names, cgroup->name);
	}
}

void cgroup_list_outermost(const struct cgroup_tree *tree, struct strv *names)
{
	cgroup_list(tree, ".", names);
}

int cgroup_add(const struct cgroup_tree *tree, const char *name, pid_t pid)
{
	fake_cgroup(name)->is_populated = true;
	return 0;
}

size_t cgroup_count_processes(const struct cgroup_tree *tree, const char *name)
{
	return fake_cgroup(name) && fake_cgroup(name)->is_populated;
}

bool cgroup_is_populated(const struct cgroup_tree *tree, const char *name)
{
	vec_foreach(cgroup, &all)
		if (cgroup->is_populated && path_below(cgroup->name, name))
			return true;
	return false;
}

void cgroup_kill(const struct cgroup_tree *tree, const char *name)
{
	vec_foreach(cgroup, &all)
		if (path_below(cgroup->name, name))
			cgroup->is_populated &= cgroup->resists_kill;
}

int cgroup_watch(const struct cgroup_tree *tree, const char *name)
{
	int fd = eventfd(0, EFD_CLOEXEC);

	watched[fd] = cgroup_id(tree, name);
	return fd;
}

bool cgroup_watch_empty(int watch)
{
	vec_foreach(cgroup, &all)
		if (cgroup->id == watched[watch])
			return !cgroup_is_populated(NULL, cgroup->name);
	return true;
}

int cgroup_freeze_thread(const struct cgroup_tree *tree, const char *session, pid_t tid)
{
	vec_push(&fake_cgroup(session)->frozen, tid);
	return 0;
}

void cgroup_thaw_thread(const struct cgroup_tree *tree, const char *session, pid_t tid)
{
	vec_forget(&fake_cgroup(session)->frozen, tid);
}

void cgroup_thaw_others(const struct cgroup_tree *tree, const char *session, const pid_t *keep,
			size_t count)
{
	struct fake_cgroup *cgroup = fake_cgroup(session);

	for (size_t i = cgroup ? cgroup->frozen.count : 0; i--;) {
		bool is_kept = false;

		for (size_t k = 0; k < count; k++)
			is_kept |= keep[k] == cgroup->frozen.at[i];
		if (!is_kept)
			vec_remove(&cgroup->frozen, i);
	}
}

/* This machine has no controllers, and no caller has limits. */
int cgroup_enable(const struct cgroup_tree *tree, const char *name, const char *controller)
{
	return -ENOENT;
}

int cgroup_open(const struct cgroup_tree *tree, const char *name, const char *file)
{
	return -ENOENT;
}

int cgroup_write(const struct cgroup_tree *tree, const char *name, const char *file,
		 const char *text)
{
	return startswith(file, "cgroup.") ? 0 : -ENOENT;
}

int caller_limits_copy(const struct cgroup_tree *tree, pid_t pid, int pidfd, char **ret,
		       struct diag *diag)
{
	*ret = xstrdup("");
	return 0;
}

void caller_limits_release(const struct cgroup_tree *tree, const char *name)
{
}
