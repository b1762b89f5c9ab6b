#include "cli/run/acp/streams.h"

#include <linux/magic.h>
#include <poll.h>
#include <sys/vfs.h>

/* A session can open a terminal, a file or a named pipe by its name. */
static bool is_nameless(int fd)
{
	struct statfs fs;

	return fstatfs(fd, &fs) == 0 && (fs.f_type == PIPEFS_MAGIC || fs.f_type == SOCKFS_MAGIC);
}

static bool carries_protocol(int fd)
{
	struct stat st, stream;

	for (int i = STDIN_FILENO; i <= STDOUT_FILENO; i++)
		if (fstat(fd, &st) == 0 && fstat(i, &stream) == 0 && st.st_dev == stream.st_dev &&
		    st.st_ino == stream.st_ino)
			return true;
	return false;
}

int acp_streams_check(const struct run_options *options, bool is_nested, struct diag *diag)
{
	if (is_nested)
		return diag_refuse(
			diag, "'--ask acp' cannot be used in a session, which answers no request",
			"start the editor outside any session");
	if (!is_nameless(STDIN_FILENO) || !is_nameless(STDOUT_FILENO))
		return diag_refuse(
			diag,
			"'--ask acp' needs unnamed pipes or sockets as standard input and output",
			"have your editor start this command, or leave '--ask acp' out");
	if (carries_protocol(STDERR_FILENO))
		return diag_refuse(
			diag, "'--ask acp' needs a standard error of its own",
			"remove '2>&1', through which the agent could write to the editor");
	vec_foreach(fd, &options->kept_fds) {
		if (!carries_protocol((int)*fd))
			continue;
		diag_set(diag, -EINVAL, "--keep-fd %u would give the agent the editor's stream",
			 *fd);
		return diag_fix(diag, -EINVAL, "leave it out");
	}
	return 0;
}

int acp_streams_open(struct acp_streams *ret, struct diag *diag)
{
	*ret = (struct acp_streams){ { -1, -1, -1 }, { -1, -1, -1 }, { -1, -1, -1 } };
	for (int i = STDIN_FILENO; i <= STDERR_FILENO; i++) {
		int ends[2];

		ret->editor[i] = fcntl(i, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		if (ret->editor[i] < 0 || pipe2(ends, O_CLOEXEC) < 0)
			return diag_set_errno(diag, -errno, "cannot make pipes for the agent");
		ret->agent[i] = ends[i == STDIN_FILENO];
		ret->child[i] = ends[i != STDIN_FILENO];
		/* The agent can open a pipe's other end through /proc, and so outrun a poll(). */
		fcntl(ret->agent[i], F_SETFL, O_NONBLOCK);
	}
	return 0;
}

void acp_streams_enter(const struct acp_streams *streams)
{
	/* An editor may run in a terminal, where /dev/tty would show the agent each key. */
	bool failed = setsid() < 0;
	struct diag diag = { 0 };

	for (int i = STDIN_FILENO; i <= STDERR_FILENO && !failed; i++)
		failed = dup2(streams->child[i], i) < 0;
	if (!failed)
		return;
	diag_set_errno(&diag, -errno, "cannot part the agent from the editor's streams");
	diag_print(&diag, "error", stderr);
	_exit(EXIT_LAUNCH_FAILED);
}

void acp_streams_close(struct acp_streams *streams)
{
	for (int i = STDIN_FILENO; i <= STDERR_FILENO; i++) {
		closep(&streams->editor[i]);
		closep(&streams->agent[i]);
		closep(&streams->child[i]);
	}
}

/* The editor may share its descriptors' flags, so O_NONBLOCK is no choice. PIPE_BUF bytes fit. */
int acp_streams_send(int fd, struct buf *queue, size_t *sent)
{
	while (*sent < queue->count && poll(&(struct pollfd){ fd, .events = POLLOUT }, 1, 0) > 0) {
		ssize_t put = write(fd, queue->at + *sent, MIN(queue->count - *sent, PIPE_BUF));

		if (put < 0 && errno != EAGAIN)
			return -errno;
		if (put <= 0)
			break;
		*sent += put;
	}
	if (*sent == queue->count) {
		buf_clear(queue);
		*sent = 0;
	} else if (*sent > queue->count / 2) {
		buf_consume(queue, *sent);
		*sent = 0;
	}
	return 0;
}
