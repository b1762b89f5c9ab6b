#include "secrets/capture.h"

#include <poll.h>
#include <spawn.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

static int start(const char *path, char *const *words, char *const *environment, int output,
		 pid_t *ret)
{
	posix_spawn_file_actions_t actions;
	int r;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addchdir_np(&actions, "/");
	r = posix_spawn(ret, path, &actions, NULL, words, environment);
	posix_spawn_file_actions_destroy(&actions);
	return -r;
}

/* The program may leave a daemon behind that keeps the pipe open, as gpg does. */
static int read_until_exit(int pipe, pid_t pid, struct buf *out)
{
	_cleanup_close_ int process = pidfd_open(pid, 0);

	for (;;) {
		struct pollfd fds[] = { { pipe, .events = POLLIN }, { process, .events = POLLIN } };
		char block[4096];
		ssize_t count;

		if (poll(fds, ARRAY_SIZE(fds), -1) < 0)
			continue;
		count = fds[0].revents ? read(pipe, block, sizeof(block)) : 0;
		if (count <= 0)
			return count < 0 ? -errno : 0;
		buf_add(out, block, count);
		if (out->count > CAPTURE_MAX_BYTES)
			return -EFBIG;
	}
}

int capture_output(const char *path, char *const *words, char *const *environment, struct buf *out)
{
	struct sigaction on_child;
	int ends[2], r, status = 0;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -errno;
	/* If SIGCHLD stayed ignored, the kernel would discard the status. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &on_child);
	r = start(path, words, environment, ends[1], &pid);
	close(ends[1]);
	if (r == 0) {
		r = read_until_exit(ends[0], pid, out);
		if (r < 0)
			kill(pid, SIGKILL);
		if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
			r = -errno;
	}
	close(ends[0]);
	sigaction(SIGCHLD, &on_child, NULL);
	return r ?: status;
}
