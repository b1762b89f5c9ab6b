#include "cli/run/child.h"

#include <sys/prctl.h>

#include "cli/run/identity.h"
#include "cli/run/streams.h"
#include "client/client.h"

static int die_with_launcher(pid_t launcher, struct diag *diag)
{
	if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) < 0)
		return diag_set_errno(diag, -errno, "cannot tie the command to its launcher");
	return getppid() == launcher ? 0 : diag_set(diag, -ESRCH, "the launcher has died");
}

_Noreturn static void fail(const struct diag *diag, int status)
{
	diag_print(diag, "error", stderr);
	_exit(status);
}

void run_child_enter(const struct run_options *options, const struct opened *session,
		     const struct run_signals *signals, pid_t launcher)
{
	struct diag diag = { 0 };

	sigaction(SIGCHLD, &signals->on_child, NULL);
	sigprocmask(SIG_SETMASK, &signals->mask, NULL);

	if (run_identity_confine(session->parent, &diag) < 0 ||
	    die_with_launcher(launcher, &diag) < 0 ||
	    run_streams_close_others(options, &diag) < 0 ||
	    client_call(&(struct call){ METHOD_ENTER, .session = session->id }, NULL, &diag) < 0)
		fail(&diag, EXIT_LAUNCH_FAILED);
}

void run_child_exec(char **command, char **environment)
{
	struct diag diag = { 0 };
	int r;

	/* As in env(1), the search uses the PATH that the command gets. */
	environ = environment;
	execvp(command[0], command);
	r = diag_set_errno(&diag, -errno, "cannot run '%s'", command[0]);
	fail(&diag, r == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}
