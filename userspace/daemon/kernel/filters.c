#include "daemon/kernel/filters.h"

#include <bpf/bpf.h>

#include "base/intern.h"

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

static int filters_query(int cgroup, int hook, struct words *ret)
{
	__u32 ids[MAX_FILTERS];
	LIBBPF_OPTS(bpf_prog_query_opts, query, .query_flags = BPF_F_QUERY_EFFECTIVE,
		    .prog_ids = ids, .prog_cnt = MAX_FILTERS);
	int r = bpf_prog_query_opts(cgroup, hook, &query);

	for (size_t i = 0; r == 0 && i < query.prog_cnt; i++)
		vec_push(ret, ids[i]);
	/* -EINVAL means that this kernel has no such hook. */
	return r == -EINVAL ? 0 : r;
}

int filters_would_be_lost(int from, int to)
{
	int r = 0;

	for (size_t hook = 0; r == 0 && hook < ARRAY_SIZE(filter_hooks); hook++) {
		_cleanup_(words_clear) struct words own = { 0 }, kept = { 0 };

		r = filters_query(from, filter_hooks[hook], &own);
		if (r < 0 || !own.count)
			continue;
		r = filters_query(to, filter_hooks[hook], &kept);
		words_sort(&kept);
		for (size_t i = 0; r == 0 && i < own.count; i++)
			r = !words_have(&kept, own.at[i]);
	}
	return r;
}
