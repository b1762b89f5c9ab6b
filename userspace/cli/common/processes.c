#include "cli/common/processes.h"

#include "base/io.h"
#include "base/timestamp.h"

#define PAUSE_USEC 500
/* The spaces in /proc/PID/stat between the command's name and these fields. */
#define STAT_SPACES_BEFORE_PARENT 2
#define STAT_SPACES_BEFORE_TTY 5
#define STAT_SPACES_BEFORE_IGNORED 31

int processes_list(const char *cgroup, struct processes *out)
{
	_cleanup_(closedirp) DIR *directory = opendir(cgroup);
	_cleanup_(buf_clear) struct buf list = { 0 };
	int r;

	if (!directory)
		return errno == ENOENT ? 0 : -errno;
	r = io_read_file(dirfd(directory), "cgroup.procs", 64 << 20, &list);
	for (char *rest = list.at, *line; r == 0 && (line = strsep(&rest, "\n")) && *line;)
		vec_push(out, (pid_t)strtol(line, NULL, 10));
	/* The processes of a threaded cgroup are listed in its parent. */
	if (r == -ENOENT || r == -ENODEV || r == -EOPNOTSUPP)
		r = 0;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		_cleanup_free_ char *child = NULL;

		if (entry->d_type != DT_DIR || *entry->d_name == '.')
			continue;
		child = xasprintf("%s/%s", cgroup, entry->d_name);
		r = processes_list(child, out) ?: r;
	}
	return r;
}

void processes_clear(struct processes *processes)
{
	vec_clear(processes);
}

int processes_await_frozen(const char *cgroup, uint64_t span)
{
	_cleanup_free_ char *path = xasprintf("%s/cgroup.events", cgroup);
	uint64_t deadline = timestamp_monotonic() + span;

	do {
		_cleanup_(buf_clear) struct buf events = { 0 };

		if (io_read_file(AT_FDCWD, path, PATH_MAX, &events) < 0 ||
		    strstr(events.at, "frozen 1"))
			return 0;
	} while (usleep(PAUSE_USEC) == 0 && timestamp_monotonic() < deadline);
	return -ETIMEDOUT;
}

static long stat_field(pid_t pid, int spaces)
{
	_cleanup_free_ char *path = xasprintf("/proc/%d/stat", pid);
	_cleanup_(buf_clear) struct buf text = { 0 };
	const char *field;

	if (io_read_file(AT_FDCWD, path, 4096, &text) < 0 || !text.count)
		return -1;
	field = strrchr(text.at, ')');
	for (int i = 0; field && i < spaces; i++)
		field = strchr(field + 1, ' ');
	return field ? strtol(field, NULL, 10) : -1;
}

pid_t process_parent(pid_t pid)
{
	return (pid_t)stat_field(pid, STAT_SPACES_BEFORE_PARENT);
}

bool process_ignores(pid_t pid, int signal)
{
	long mask = stat_field(pid, STAT_SPACES_BEFORE_IGNORED);

	return mask > 0 && (mask >> (signal - 1) & 1);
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

bool process_holds_terminal(pid_t pid, dev_t terminal)
{
	return (unsigned int)stat_field(pid, STAT_SPACES_BEFORE_TTY) == terminal ||
	       has_open(pid, terminal);
}
