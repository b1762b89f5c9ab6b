#include "cli/common/processes.h"

#include "base/io.h"
#include "base/strv.h"

static int processes_read(int cgroup, struct processes *out)
{
	_cleanup_(buf_clear) struct buf list = { 0 };
	int r = io_read_file(cgroup, "cgroup.procs", 64 << 20, &list);

	/* The processes of a threaded cgroup are listed in its parent. */
	if (r < 0)
		return r == -ENOENT || r == -ENODEV || r == -EOPNOTSUPP ? 0 : r;
	for (char *rest = list.at, *line; (line = strsep(&rest, "\n")) && *line;)
		vec_push(out, (pid_t)strtol(line, NULL, 10));
	return 0;
}

int processes_list(const char *cgroup, struct processes *out)
{
	_cleanup_(closedirp) DIR *directory = opendir(cgroup);
	int r;

	if (!directory)
		return errno == ENOENT ? 0 : -errno;
	r = processes_read(dirfd(directory), out);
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
