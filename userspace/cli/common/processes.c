#include "cli/common/processes.h"

#include "base/io.h"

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
