/* Whether a session holds a terminal. It could draw a false prompt there, or make it type. */
#include <sys/ioctl.h>

#include "base/io.h"
#include "cli/watch/watch.h"
#include "explain/text.h"

/* The spaces in /proc/PID/stat between the command's name and the controlling terminal. */
#define STAT_SPACES_BEFORE_TTY 5

static bool controls(pid_t pid, dev_t terminal)
{
	_cleanup_free_ char *path = xasprintf("/proc/%d/stat", pid);
	_cleanup_(buf_clear) struct buf text = { 0 };
	const char *field;

	if (io_read_file(AT_FDCWD, path, 4096, &text) < 0 || !text.count)
		return false;
	field = strrchr(text.at, ')');
	for (int i = 0; field && i < STAT_SPACES_BEFORE_TTY; i++)
		field = strchr(field + 1, ' ');
	return field && (unsigned int)strtol(field, NULL, 10) == terminal;
}

static bool has_open(pid_t pid, dev_t terminal)
{
	_cleanup_free_ char *path = xasprintf("/proc/%d/fd", pid);
	_cleanup_(closedirp) DIR *fds = opendir(path);
	const struct dirent *entry;
	struct stat st;

	while (fds && (entry = readdir(fds)))
		if (fstatat(dirfd(fds), entry->d_name, &st, 0) == 0 && S_ISCHR(st.st_mode) &&
		    st.st_rdev == terminal)
			return true;
	return false;
}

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

		if (controls(session->launcher, terminal) ||
		    has_open(session->launcher, terminal)) {
			diag_set(diag, -EBUSY, "the session %s controls this terminal", name);
			return diag_fix(diag, -EBUSY,
					"run 'cordon watch' in another one, or use --notify");
		}
	}
	return 0;
}
