#include "cli/run/identity.h"

#include <grp.h>
#include <linux/capability.h>
#include <linux/keyctl.h>
#include <linux/securebits.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static bool is_root(void)
{
	return getuid() == 0 || geteuid() == 0;
}

/* This empties the ambient set too. */
static int drop_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return syscall(SYS_capset, &header, none) < 0 ? -errno : 0;
}

/* These name root's configuration and sockets, and would be taken for the user's. */
static void unset_xdg_variables(void)
{
	_cleanup_(strv_clear) struct strv names = { 0 };

	for (char **variable = environ; *variable; variable++)
		if (startswith(*variable, "XDG_"))
			vec_push(&names, xstrndup(*variable, strcspn(*variable, "=")));
	vec_foreach(name, &names)
		unsetenv(*name);
}

/* The change of uid leaves the launcher undumpable, so the user cannot read root's environment. */
static int become(const char *name, struct diag *diag)
{
	const struct passwd *user;
	uid_t uid;
	gid_t gid;

	if (getuid() != 0) {
		diag_set(diag, -EPERM, "only root may use --user");
		return diag_fix(diag, -EPERM, "leave it out, to run as yourself");
	}
	user = getpwnam(name);
	if (!user) {
		diag_set(diag, -ENOENT, "there is no user '%s'", name);
		return diag_fix(diag, -ENOENT, "give --user a name that 'getent passwd' lists");
	}
	uid = user->pw_uid;
	gid = user->pw_gid;

	unset_xdg_variables();
	if (setenv("HOME", user->pw_dir, 1) < 0 || setenv("USER", user->pw_name, 1) < 0 ||
	    setenv("LOGNAME", user->pw_name, 1) < 0 || initgroups(name, gid) < 0 ||
	    setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0 ||
	    (uid != 0 && drop_capabilities() < 0))
		return diag_set_errno(diag, -errno, "cannot become %s", name);
	return 0;
}

int run_identity_assume(const struct run_options *options, struct diag *diag)
{
	int r = options->user ? become(options->user, diag) : 0;

	if (r < 0 || !is_root() || options->allow_root)
		return r;
	diag_set(diag, -EPERM,
		 "a session as root is no boundary, because root owns the system's files");
	return diag_fix(diag, -EPERM,
			"add --user NAME to run as that user, or --allow-root to accept this");
}

/*
 * Otherwise an exec as uid 0 would bring every capability back. A nested launcher has been through
 * this, and lacks the privilege to repeat it.
 */
static int renounce_root(void)
{
	const int bits = SECBIT_NOROOT | SECBIT_NOROOT_LOCKED | SECBIT_NO_SETUID_FIXUP |
			 SECBIT_NO_SETUID_FIXUP_LOCKED | SECBIT_KEEP_CAPS_LOCKED |
			 SECBIT_NO_CAP_AMBIENT_RAISE | SECBIT_NO_CAP_AMBIENT_RAISE_LOCKED;

	for (int capability = 0, held; (held = prctl(PR_CAPBSET_READ, capability, 0, 0, 0)) >= 0;
	     capability++)
		if (held && prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) < 0)
			return -errno;
	if (prctl(PR_GET_SECUREBITS, 0, 0, 0, 0) != bits &&
	    prctl(PR_SET_SECUREBITS, bits, 0, 0, 0) < 0)
		return -errno;
	return 0;
}

int run_identity_confine(bool nested, struct diag *diag)
{
	int r;

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return diag_set_errno(diag, -errno, "cannot set no_new_privs");
	r = is_root() ? renounce_root() : 0;
	if (r == 0)
		r = drop_capabilities();
	if (r < 0)
		return diag_set_errno(diag, r, "cannot drop capabilities");

	/*
	 * This fails without keyrings in the kernel, or beyond the user's quota of keys. Inside a
	 * session it has been done, and would only be refused.
	 */
	if (!nested)
		(void)syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL);
	return 0;
}
