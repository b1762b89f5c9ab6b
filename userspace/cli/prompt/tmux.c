#include "cli/prompt/tmux.h"

#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include "cli/common/processes.h"

#define REPLY_MSEC 1000

/*
 * The server's own program is sure to speak its protocol, and PATH may lead into the workspace.
 * The variable may be out of date, but what has started the terminal's leader is in no session.
 */
static char *server_program(const char *variable)
{
	const char *comma = strchr(variable, ',');
	long server = comma ? strtol(comma + 1, NULL, 10) : 0;

	return server > 1 && server == process_parent(getsid(0)) ?
		       xasprintf("/proc/%ld/exe", server) :
		       NULL;
}

static int run_for_line(const char *program, char *const arguments[], char *line, size_t size)
{
	posix_spawn_file_actions_t actions;
	ssize_t got = -1;
	int ends[2];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -errno;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
	if (posix_spawn(&child, program, &actions, NULL, arguments, environ) == 0) {
		if (poll(&(struct pollfd){ ends[0], .events = POLLIN }, 1, REPLY_MSEC) > 0)
			got = read(ends[0], line, size - 1);
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
	}
	posix_spawn_file_actions_destroy(&actions);
	close(ends[0]);
	close(ends[1]);
	line[MAX(got, 0)] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return got > 0 ? 0 : -EIO;
}

int tmux_is_alternate(unsigned int device)
{
	const char *server = getenv("TMUX");
	char *pane = getenv("TMUX_PANE"), line[PATH_MAX] = "";
	_cleanup_free_ char *path = server ? xstrndup(server, strcspn(server, ",")) : NULL;
	_cleanup_free_ char *program = path && pane ? server_program(server) : NULL;
	char *arguments[] = { "tmux", "-S", path, "display-message",
			      "-p",   "-t", pane, "#{alternate_on}#{pane_tty}",
			      NULL };
	struct stat st;

	if (!program || run_for_line(program, arguments, line, sizeof(line)) < 0 || !*line ||
	    stat(line + 1, &st) < 0 || st.st_rdev != device)
		return -ENODATA;
	return *line == '1';
}
