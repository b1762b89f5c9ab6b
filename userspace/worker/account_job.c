#include "worker/account_job.h"

#include <grp.h>
#include <pwd.h>

static bool user_is_local(uid_t uid)
{
	_cleanup_(fclosep) FILE *file = fopen("/etc/passwd", "re");

	for (const struct passwd *user; file && (user = fgetpwent(file));)
		if (user->pw_uid == uid)
			return true;
	return false;
}

static bool group_is_local(gid_t gid)
{
	_cleanup_(fclosep) FILE *file = fopen("/etc/group", "re");

	for (const struct group *group; file && (group = fgetgrent(file));)
		if (group->gr_gid == gid)
			return true;
	return false;
}

static void add_user(uid_t uid, struct account_list *list)
{
	bool is_local = user_is_local(uid);
	const struct passwd *user = getpwuid(uid);

	if (user)
		vec_push(list,
			 (struct account){ ACCOUNT_USER, uid, xstrdup(user->pw_name), is_local,
					   user->pw_gid, xstrdup(user->pw_gecos ?: ""),
					   xstrdup(user->pw_dir ?: ""),
					   .shell = xstrdup(user->pw_shell ?: "") });
}

static void add_group(gid_t gid, const char *user, bool has_user, struct account_list *list)
{
	bool is_local = group_is_local(gid);
	const struct group *group = getgrgid(gid);

	if (!group)
		return;
	for (char **member = group->gr_mem; member && *member; member++)
		has_user |= streq(*member, user);
	vec_push(list, (struct account){ ACCOUNT_GROUP, gid, xstrdup(group->gr_name), is_local,
					 .has_user = has_user });
}

static void add_own_groups(const char *user, gid_t primary, struct account_list *list)
{
	_cleanup_free_ gid_t *groups = xcalloc(NGROUPS_MAX, sizeof(*groups));
	int count = NGROUPS_MAX;

	getgrouplist(user, primary, groups, &count);
	for (int i = 0; i < MIN(count, NGROUPS_MAX); i++)
		add_group(groups[i], user, groups[i] != primary, list);
}

void account_job_run(const struct account_order *order, struct account_list *ret)
{
	_cleanup_free_ char *name = NULL;
	const struct passwd *own;

	if (order->kind == ACCOUNT_USER) {
		add_user(order->id, ret);
		return;
	}
	own = getpwuid(getuid());
	name = xstrdup(own ? own->pw_name : "");
	if (order->kind == ACCOUNT_GROUP)
		add_group(order->id, name, false, ret);
	else if (own)
		add_own_groups(name, own->pw_gid, ret);
}
