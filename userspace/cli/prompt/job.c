#include "cli/prompt/job.h"

#include <signal.h>

#include "base/io.h"

/* Who can take the terminal from the job. */
enum keeper {
	KEEPER_NONE,
	KEEPER_SHELL, /* A shell with job control is the only kind of program to ignore Ctrl-Z. */
	KEEPER_GONE,  /* What has started the job has ended. */
};

/* A script may have the terminal while it waits for timeout(1), which makes a group of its own. */
static enum keeper find_keeper(pid_t foreground)
{
	pid_t leader = getsid(0);

	for (pid_t pid = getpid(); pid != leader;) {
		pid = process_parent(pid);
		if (pid <= 0 || getsid(pid) != leader)
			return KEEPER_GONE;
		if (getpgid(pid) != getpgrp() && process_ignores(pid, SIGTSTP) &&
		    process_ignores(pid, SIGTTOU))
			return KEEPER_SHELL;
		if (getpgid(pid) == foreground)
			break;
	}
	return KEEPER_NONE;
}

/* A shell in the session gives the terminal to jobs of its own. */
static bool session_has_group(const char *cgroup, pid_t group)
{
	_cleanup_(processes_clear) struct processes inside = { 0 };

	processes_list(cgroup, &inside);
	vec_foreach(pid, &inside)
		if (*pid > 0 && getpgid(*pid) == group)
			return true;
	return false;
}

bool job_is_in_foreground(struct job *job)
{
	pid_t foreground = tcgetpgrp(job->terminal);
	enum keeper keeper;

	if (foreground == getpgrp())
		return job->had_foreground = true;
	if (foreground < 0)
		return false;
	keeper = find_keeper(foreground);
	return (keeper == KEEPER_NONE && job->has_input) ||
	       (keeper != KEEPER_GONE && job->had_foreground) ||
	       session_has_group(job->cgroup, foreground);
}

void job_take_signal(struct job *job, int signal)
{
	if (signal == SIGTSTP || signal == SIGCONT)
		job->had_foreground = signal == SIGCONT && tcgetpgrp(job->terminal) == getpgrp();
}

void job_list_relays(struct processes *out)
{
	_cleanup_(closedirp) DIR *all = opendir("/proc");

	for (const struct dirent *entry; all && (entry = readdir(all));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0 && pid != getpid() && getpgid(pid) == getpgrp())
			vec_push(out, pid);
	}
}

uint64_t relays_traffic(const struct processes *relays)
{
	uint64_t sum = 0;

	vec_foreach(pid, relays) {
		_cleanup_free_ char *path = xasprintf("/proc/%d/io", *pid);
		_cleanup_(buf_clear) struct buf text = { 0 };
		const char *written;

		if (io_read_file(AT_FDCWD, path, PATH_MAX, &text) < 0 || !text.count)
			continue;
		written = strstr(text.at, "wchar: ");
		sum += written ? strtoull(written + strlen("wchar: "), NULL, 10) : 0;
	}
	return sum;
}
