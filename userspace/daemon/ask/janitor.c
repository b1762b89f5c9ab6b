#include "daemon/ask/janitor.h"

#include <poll.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static void release_below(const struct cgroup_tree *tree, const char *cgroup)
{
	_cleanup_(strv_clear) struct strv children = { 0 };

	cgroup_thaw_others(tree, cgroup, NULL, 0);
	/* An undo may have had the whole session frozen. */
	cgroup_write(tree, cgroup, "cgroup.freeze", "0");
	cgroup_list(tree, cgroup, &children);
	vec_foreach(child, &children)
		if (!streq(basename(*child), CGROUP_RUN))
			release_below(tree, *child);
}

void janitor_release_all(const struct maps *maps, const struct cgroup_tree *tree)
{
	for (size_t slot = 0; slot < SESSION_SLOTS; slot++) {
		struct envelope *envelope = &maps->envelopes[slot];

		if (envelope->layers) {
			__atomic_store_n(&envelope->asking, false, __ATOMIC_SEQ_CST);
			__atomic_fetch_add(&envelope->thaws, 1, __ATOMIC_SEQ_CST);
		}
	}
	release_below(tree, ".");
}

/* The janitor keeps none of the daemon's sockets, whose clients must see them close. */
static void janitor_run(const struct maps *maps, struct cgroup_tree tree, int parent)
{
	if (dup2(parent, STDIN_FILENO) < 0 || dup2(tree.fd, STDOUT_FILENO) < 0)
		_exit(1);
	tree.fd = STDOUT_FILENO;
	close_range(STDERR_FILENO, ~0U, 0);
	prctl(PR_SET_NAME, "cordon-janitor");
	setsid();
	TEMP_FAILURE_RETRY(poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, -1));
	janitor_release_all(maps, &tree);
	_exit(0);
}

static int on_death(sd_event_source *source, const siginfo_t *end, void *context)
{
	struct holds *holds = context;

	holds->janitor = sd_event_source_disable_unref(holds->janitor);
	return 0;
}

void janitor_ensure(struct holds *holds)
{
	_cleanup_close_ int self = -1;
	pid_t pid;
	int r;

	if (holds->janitor)
		return;
	self = pidfd_open(getpid(), 0);
	pid = self < 0 ? -1 : fork();
	if (pid == 0)
		janitor_run(holds->sessions->maps, *holds->sessions->tree, self);
	r = pid < 0 ? -errno : 0;
	r = r ?: sd_event_add_child(loop_get(), &holds->janitor, pid, WEXITED, on_death, holds);
	if (r < 0)
		loop_warn(r, "cannot start the process that thaws threads after a crash");
}
