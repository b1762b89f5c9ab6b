#include "daemon/kernel/filters.h"

#include <bpf/bpf.h>

#include "base/cleanup.h"

#define MAX_FILTERS 256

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

int filters_would_be_lost(int from, int to)
{
	struct filters own, kept;
	int r = 0;

	for (size_t hook = 0; r == 0 && hook < ARRAY_SIZE(filter_hooks); hook++) {
		r = filters_query(from, filter_hooks[hook], &own);
		if (r < 0 || !own.count)
			continue;
		r = filters_query(to, filter_hooks[hook], &kept);
		for (size_t i = 0; r == 0 && i < own.count; i++)
			r = !filters_have(&kept, own.ids[i]);
	}
	return r;
}
