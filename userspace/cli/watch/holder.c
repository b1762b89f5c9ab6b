/* Whether a session holds a terminal. It could draw a false prompt there, or make it type. */
#include <sys/ioctl.h>

#include "cli/common/processes.h"
#include "cli/watch/watch.h"
#include "explain/text.h"

int watch_check_terminal(int fd, struct diag *diag)
{
	_cleanup_(reply_clear) struct reply reply = { 0 };
	unsigned int terminal;
	int r;

	if (!isatty(fd))
		return 0;
	if (ioctl(fd, TIOCGDEV, &terminal) < 0)
		return diag_set_errno(diag, -errno, "cannot identify this terminal");
	r = client_call(&(struct call){ .method = METHOD_PS }, &reply, diag);
	if (r < 0)
		return r;
	vec_foreach(session, &reply.sessions) {
		_cleanup_free_ char *name = session_text(&session->self);

		if (process_holds_terminal(session->launcher, terminal)) {
			diag_set(diag, -EBUSY, "the session %s controls this terminal", name);
			return diag_fix(diag, -EBUSY,
					"run 'cordon watch' in another one, or use --notify");
		}
	}
	return 0;
}
