#include "daemon/cgroup/caller_limits.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <inttypes.h>

#include "base/io.h"
#include "daemon/api/peer.h"

#define MAX_TWINS 16
#define MAX_FILTERS 256

static const struct {
	const char *controller;
	const char *file;
} kinds[] = {
	{ "pids", "pids.max" },		 { "memory", "memory.max" }, { "memory", "memory.high" },
	{ "memory", "memory.swap.max" }, { "cpu", "cpu.max" },	     { "cpuset", "cpuset.cpus" },
	{ "cpuset", "cpuset.mems" },	 { "io", "io.max" },
};

/* The hooks at which a cgroup's program can refuse something. */
static const int filter_hooks[] = {
	BPF_CGROUP_INET_INGRESS,
	BPF_CGROUP_INET_EGRESS,
	BPF_CGROUP_INET_SOCK_CREATE,
	BPF_CGROUP_DEVICE,
	BPF_CGROUP_INET4_BIND,
	BPF_CGROUP_INET6_BIND,
	BPF_CGROUP_INET4_CONNECT,
	BPF_CGROUP_INET6_CONNECT,
	BPF_CGROUP_INET4_POST_BIND,
	BPF_CGROUP_INET6_POST_BIND,
	BPF_CGROUP_UDP4_SENDMSG,
	BPF_CGROUP_UDP6_SENDMSG,
	BPF_CGROUP_SYSCTL,
	BPF_CGROUP_GETSOCKOPT,
	BPF_CGROUP_SETSOCKOPT,
	BPF_LSM_CGROUP,
	49, /* BPF_CGROUP_UNIX_CONNECT, since Linux 6.7 */
	50, /* BPF_CGROUP_UNIX_SENDMSG */
};

struct filters {
	__u32 ids[MAX_FILTERS];
	__u32 count;
};

static int filters_query(int cgroup, int hook, struct filters *ret)
{
	LIBBPF_OPTS(bpf_prog_query_opts, query, .query_flags = BPF_F_QUERY_EFFECTIVE,
		    .prog_ids = ret->ids, .prog_cnt = MAX_FILTERS);
	int r = bpf_prog_query_opts(cgroup, hook, &query);

	ret->count = r < 0 ? 0 : query.prog_cnt;
	/* This kernel has no such hook. */
	return r == -EINVAL ? 0 : r;
}

static bool filters_have(const struct filters *filters, __u32 id)
{
	for (size_t i = 0; i < filters->count; i++)
		if (filters->ids[i] == id)
			return true;
	return false;
}

/* Returns 1 if a program filters the cgroup and not the tree. */
static int filters_would_be_lost(const struct cgroup_tree *tree, const char *name)
{
	_cleanup_close_ int cgroup = cgroup_open(tree, name, ".");
	struct filters own, kept;
	int r = cgroup < 0 ? cgroup : 0;

	for (size_t hook = 0; r == 0 && hook < ARRAY_SIZE(filter_hooks); hook++) {
		r = filters_query(cgroup, filter_hooks[hook], &own);
		if (r < 0 || !own.count)
			continue;
		r = filters_query(tree->fd, filter_hooks[hook], &kept);
		for (size_t i = 0; r == 0 && i < own.count; i++)
			r = !filters_have(&kept, own.ids[i]);
	}
	return r;
}

/* As a name from the tree, which is a child of the root: "../user.slice". */
static int caller_find(pid_t pid, int pidfd, char **ret)
{
	_cleanup_free_ char *path = xasprintf("/proc/%d/cgroup", pid);
	_cleanup_(buf_clear) struct buf text = { 0 };
	const char *line;
	int r;

	buf_add_char(&text, '\n');
	r = io_read_file(AT_FDCWD, path, 1 << 20, &text);
	if (r < 0)
		return r;
	line = strstr(text.at, "\n0::/");
	if (!line || !pidfd_is_alive(pidfd))
		return -ESRCH;
	line += strlen("\n0::");
	*ret = xasprintf("..%.*s", (int)strcspn(line, "\n"), line);
	return 0;
}

/* Returns 1 for a limit. The file is absent where its controller is off. */
static int limit_read(const struct cgroup_tree *tree, const char *model, size_t kind,
		      struct buf *value)
{
	_cleanup_close_ int fd = cgroup_open(tree, model, kinds[kind].file);
	int r = fd < 0 ? fd : io_read_fd(fd, 1 << 16, value);

	if (r < 0)
		return r == -ENOENT ? 0 : r;
	return value->count > 1 && !startswith(value->at, "max");
}

/* io.max has a line for each device, and takes one at a time. */
static int limit_write(const struct cgroup_tree *tree, const char *twin, size_t kind, char *value)
{
	int r = cgroup_enable(tree, twin, kinds[kind].controller);

	for (const char *line; r == 0 && (line = strsep(&value, "\n")) && *line;)
		r = cgroup_write(tree, twin, kinds[kind].file, line);
	return r;
}

/* Returns 1 if the model has a limit, and so a twin. */
static int twin_update(const struct cgroup_tree *tree, const char *model, const char *twin)
{
	bool limited = false;

	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		_cleanup_(buf_clear) struct buf value = { 0 };
		int r = limit_read(tree, model, kind, &value);

		if (r > 0) {
			limited = true;
			r = cgroup_create(tree, twin);
			if (r == 0 || r == -EEXIST)
				r = limit_write(tree, twin, kind, value.at);
		} else if (r == 0 && value.count) {
			/* A twin that exists may still have a limit that was lifted since. */
			cgroup_write(tree, twin, kinds[kind].file, value.at);
		}
		if (r < 0)
			return r;
	}
	return limited;
}

/* On failure too, *prefix has the twins that were made. */
static int twins_update(const struct cgroup_tree *tree, const char *caller, char **prefix)
{
	size_t count = 0;

	for (const char *end = caller + strlen(".."); *end && end[1];) {
		_cleanup_free_ char *model = NULL, *twin = NULL;
		uint64_t id;
		int r;

		end = strchrnul(end + 1, '/');
		model = xasprintf("%.*s", (int)(end - caller), caller);
		id = cgroup_id(tree, model);
		twin = xasprintf("%s" CGROUP_LIMITS "%" PRIu64 "/", *prefix, id);
		r = id ? twin_update(tree, model, twin) : -ENOENT;
		if (r == 0)
			continue;
		free(*prefix);
		*prefix = TAKE_PTR(twin);
		if (r < 0 || ++count > MAX_TWINS)
			return r < 0 ? r : -ELOOP;
	}
	return 0;
}

int caller_limits_copy(const struct cgroup_tree *tree, pid_t pid, int pidfd, char **ret,
		       struct diag *diag)
{
	_cleanup_free_ char *caller = NULL, *prefix = xstrdup("");
	int r = caller_find(pid, pidfd, &caller);
	const char *shown;

	if (r < 0)
		return diag_set_errno(diag, r, "cannot find the caller's cgroup");
	shown = caller + strlen("..");
	r = filters_would_be_lost(tree, caller);
	if (r > 0)
		return diag_fix(
			diag,
			diag_set(
				diag, -EPERM,
				"the cgroup %s filters the network or devices, and a session would "
				"leave those filters behind",
				shown),
			"run cordon outside this service or container, or replace its settings such "
			"as IPAddressDeny= and DeviceAllow= with Cordon's rules");
	r = r ?: twins_update(tree, caller, &prefix);
	if (r < 0) {
		caller_limits_release(tree, prefix);
		return diag_fix(
			diag,
			diag_set_errno(diag, r, "cannot keep the limits of the cgroup %s", shown),
			"run cordon from a cgroup with fewer limits above it");
	}
	*ret = TAKE_PTR(prefix);
	return 0;
}

void caller_limits_release(const struct cgroup_tree *tree, const char *name)
{
	_cleanup_free_ char *twin = xstrdup(name);

	for (char *slash; (slash = strrchr(twin, '/'));) {
		*slash = '\0';
		if (startswith(basename(twin), CGROUP_LIMITS))
			unlinkat(tree->fd, twin, AT_REMOVEDIR);
	}
}
