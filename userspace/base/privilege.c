#include "base/privilege.h"

#include <grp.h>
#include <pwd.h>
#include <sys/prctl.h>

static int ids_set(uid_t uid, gid_t gid)
{
	if (setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0 ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return -errno;
	return 0;
}

int privilege_drop(uid_t uid, gid_t gid)
{
	return setgroups(0, NULL) < 0 ? -errno : ids_set(uid, gid);
}

int privilege_become(uid_t uid, gid_t gid)
{
	const struct passwd *account = getpwuid(uid);
	int r;

	if ((account ? initgroups(account->pw_name, gid) : setgroups(0, NULL)) < 0)
		return -errno;
	r = ids_set(uid, gid);
	return r == 0 && prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0 ? -errno : r;
}
