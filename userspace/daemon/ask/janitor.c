#include "daemon/ask/janitor.h"

#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "daemon/ask/hold.h"

static sd_event_source *janitor;

static void release_below(struct daemon *daemon, const char *cgroup)
{
	_cleanup_(strv_clear) struct strv children = { 0 };

	holding_thaw_others(daemon, cgroup, NULL, 0);
	cgroup_list(&daemon->tree, cgroup, &children);
	vec_foreach(child, &children)
		if (!streq(basename(*child), CGROUP_RUN))
			release_below(daemon, *child);
}

void janitor_release_all(struct daemon *daemon)
{
	for (size_t slot = 0; slot < SESSION_SLOTS; slot++) {
		struct envelope *envelope = &daemon->maps.envelopes[slot];

		if (envelope->layers) {
			__atomic_store_n(&envelope->asking, false, __ATOMIC_SEQ_CST);
			__atomic_fetch_add(&envelope->thaws, 1, __ATOMIC_SEQ_CST);
		}
	}
	release_below(daemon, ".");
}

/* It keeps none of the daemon's sockets, whose clients must see them close. */
static void janitor_run(struct daemon *daemon, int parent)
{
	if (dup2(parent, STDIN_FILENO) < 0 || dup2(daemon->tree.fd, STDOUT_FILENO) < 0)
		_exit(1);
	daemon->tree.fd = STDOUT_FILENO;
	close_range(STDERR_FILENO, ~0U, 0);
	prctl(PR_SET_NAME, "cordon-janitor");
	setsid();
	TEMP_FAILURE_RETRY(poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, -1));
	janitor_release_all(daemon);
	_exit(0);
}

static int on_death(sd_event_source *source, const siginfo_t *end, void *context)
{
	janitor = sd_event_source_disable_unref(janitor);
	return 0;
}

void janitor_ensure(struct daemon *daemon)
{
	_cleanup_close_ int self = -1;
	pid_t pid;
	int r;

	if (janitor)
		return;
	self = pidfd_open(getpid(), 0);
	pid = self < 0 ? -1 : fork();
	if (pid == 0)
		janitor_run(daemon, self);
	r = pid < 0 ? -errno :
		      sd_event_add_child(daemon->loop, &janitor, pid, WEXITED, on_death, NULL);
	if (r < 0)
		daemon_warn(r, "cannot start the process that thaws threads after a crash");
}
