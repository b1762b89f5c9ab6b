#include "daemon/kernel/maps.h"

#include <sys/mman.h>
#include <sys/pidfd.h>

#include "base/vec.h"
#include "daemon/kernel/loader.h"

/* Stores each key in turn. Deleting the current one would restart the walk. */
#define map_foreach(map, key)                                        \
	for (int r_ = bpf_map_get_next_key(map, NULL, key); r_ == 0; \
	     r_ = bpf_map_get_next_key(map, key, key))

static void *map_share(const char *name, size_t bytes)
{
	_cleanup_close_ int fd = loader_open_map(name);
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

int maps_open(struct maps *maps, struct diag *diag)
{
	const struct {
		const char *name;
		int *fd;
	} wanted[] = {
		{ "sessions", &maps->sessions },
		{ "tables", &maps->tables },
		{ "own_pages", &maps->own_pages },
		{ "filesystems", &maps->filesystems },
		{ "socket_marks", &maps->socket_marks },
		{ "launchers", &maps->launchers },
		{ "ipc_makers", &maps->ipc_makers },
		{ "signal_owners", &maps->signal_owners },
		{ "hosts", &maps->hosts },
		{ "resolvers", &maps->resolvers },
		{ "dns_clients", &maps->dns_clients },
		{ "events", &maps->events },
		{ "answers", &maps->answers },
		{ "mark_slots", &maps->mark_slots },
		{ "channels", &maps->channels },
		{ "doorbells", &maps->doorbells },
	};

	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		*wanted[i].fd = loader_open_map(wanted[i].name);
		if (*wanted[i].fd < 0)
			return diag_set_errno(diag, *wanted[i].fd,
					      "cannot open the pinned map '%s'", wanted[i].name);
	}
	maps->tallies = map_share("tallies", SESSION_SLOTS * sizeof(*maps->tallies));
	maps->envelopes = map_share("envelopes", SESSION_SLOTS * sizeof(*maps->envelopes));
	maps->table_ids = map_share("table_ids", (MOUNT_TABLE_SLOT + 1) * sizeof(*maps->table_ids));
	maps->marks = map_share("marks", MARK_SLOTS * sizeof(*maps->marks));
	maps->mark_summary = map_share(MARK_SUMMARY_SECTION, sizeof(*maps->mark_summary));
	maps->channel_owners =
		map_share("channel_owners", CHANNEL_SLOTS * sizeof(*maps->channel_owners));
	if (!maps->channel_owners || !maps->tallies || !maps->envelopes || !maps->table_ids ||
	    !maps->marks || !maps->mark_summary)
		return diag_set_errno(diag, -errno, "cannot share the pinned maps' memory");
	return 0;
}

int maps_get_session(const struct maps *maps, __u64 cgroup, struct session_entry *ret)
{
	struct session_roles roles;
	int r = bpf_map_lookup_elem(maps->sessions, &cgroup, &roles);

	if (r == 0)
		*ret = roles.as[ROLE_COMMAND];
	return r;
}

void maps_drop_cgroup(const struct maps *maps, __u64 cgroup)
{
	bpf_map_delete_elem(maps->sessions, &cgroup);
}

int maps_put_session(const struct maps *maps, __u64 cgroup, const struct session_entry *session)
{
	const struct session_roles roles = session_in_each_role(session);

	return bpf_map_update_elem(maps->sessions, &cgroup, &roles, BPF_ANY);
}

/* Returns how many entries the map had. */
static size_t map_drop_value(int map, __u64 unwanted)
{
	VEC(__u64) keys = { 0 };
	size_t count = 0;
	__u64 key, value;

	map_foreach(map, &key) {
		count++;
		if (bpf_map_lookup_elem(map, &key, &value) == 0 && value == unwanted)
			vec_push(&keys, key);
	}
	vec_foreach(doomed, &keys)
		bpf_map_delete_elem(map, doomed);
	vec_clear(&keys);
	return count;
}

void maps_drop_session(const struct maps *maps, const struct session_entry *session)
{
	struct tally *tally = &maps->tallies[session->slot % SESSION_SLOTS];

	/* Even an empty map costs a look at each bucket. */
	if (tally->made_ipc)
		map_drop_value(maps->ipc_makers, session->id);
	/* Owners on streams stay until the file's memory is reused, unless the map gets full. */
	if ((tally->signal_owners || tally->owns_stream) &&
	    map_drop_value(maps->signal_owners, session->id) > SIGNAL_OWNER_ENTRIES / 2)
		map_drop_value(maps->signal_owners, session->id | OWNER_ON_STREAM);
	memset(&maps->envelopes[session->slot % SESSION_SLOTS], 0, sizeof(struct envelope));
	memset(tally, 0, sizeof(*tally));
	/* This comes last, so that the next daemon finds the rest if this one dies here. */
	bpf_map_delete_elem(maps->sessions, &session->id);
}

void maps_drop_stray_sessions(const struct maps *maps, bool (*is_known)(void *context, __u64 id),
			      void *context)
{
	VEC(__u64) strays = { 0 };
	struct session_entry session;
	__u64 cgroup;

	map_foreach(maps->sessions, &cgroup)
		if (maps_get_session(maps, cgroup, &session) == 0 && !is_known(context, session.id))
			vec_push(&strays, cgroup);
	vec_foreach(stray, &strays) {
		if (maps_get_session(maps, *stray, &session) == 0 && session.id == *stray)
			maps_drop_session(maps, &session);
		maps_drop_cgroup(maps, *stray);
	}
	vec_clear(&strays);
}

int maps_give_token(const struct maps *maps, int pidfd, __u64 *token)
{
	bpf_map_update_elem(maps->launchers, &pidfd, token, BPF_NOEXIST);
	return bpf_map_lookup_elem(maps->launchers, &pidfd, token);
}

int maps_open_launcher(const struct maps *maps, pid_t pid, __u64 token)
{
	_cleanup_close_ int pidfd = pidfd_open(pid, 0);
	__u64 found;

	if (pidfd < 0 || bpf_map_lookup_elem(maps->launchers, &pidfd, &found) < 0 || found != token)
		return -ESRCH;
	return TAKE_FD(pidfd);
}

int maps_get_socket_mark(const struct maps *maps, int socket, struct socket_mark *ret)
{
	return bpf_map_lookup_elem(maps->socket_marks, &socket, ret);
}

int maps_mark_listener(const struct maps *maps, int socket, enum socket_role role)
{
	return bpf_map_update_elem(maps->socket_marks, &socket,
				   &(struct socket_mark){ .role = role }, BPF_ANY);
}

int maps_get_answer(const struct maps *maps, const struct answer_key *key, struct answer_entry *ret)
{
	return bpf_map_lookup_elem(maps->answers, key, ret);
}

int maps_put_answer(const struct maps *maps, const struct answer_key *key,
		    const struct answer_entry *answer)
{
	return bpf_map_update_elem(maps->answers, key, answer, BPF_ANY);
}

void maps_drop_answer(const struct maps *maps, const struct answer_key *key)
{
	bpf_map_delete_elem(maps->answers, key);
}

void maps_drop_all_answers(const struct maps *maps)
{
	struct answer_key key;

	while (bpf_map_get_next_key(maps->answers, NULL, &key) == 0 &&
	       bpf_map_delete_elem(maps->answers, &key) == 0)
		continue;
}

int maps_get_host(const struct maps *maps, const struct host_key *key, struct host *ret)
{
	return bpf_map_lookup_elem(maps->hosts, key, ret);
}

int maps_put_host(const struct maps *maps, const struct host *host)
{
	return bpf_map_update_elem(maps->hosts, &host->key, host, BPF_ANY);
}

void maps_drop_host(const struct maps *maps, const struct host_key *key)
{
	bpf_map_delete_elem(maps->hosts, key);
}

void maps_list_hosts(const struct maps *maps, struct host_keys *out)
{
	struct host_key key;

	map_foreach(maps->hosts, &key)
		vec_push(out, key);
}

int maps_get_resolver(const struct maps *maps, struct resolver *ret)
{
	return bpf_map_lookup_elem(maps->resolvers, &(__u32){ 0 }, ret);
}

int maps_put_resolver(const struct maps *maps, const struct resolver *resolver)
{
	return bpf_map_update_elem(maps->resolvers, &(__u32){ 0 }, resolver, BPF_ANY);
}

int maps_get_dns_client(const struct maps *maps, const struct destination *source,
			struct dns_client *ret)
{
	return bpf_map_lookup_elem(maps->dns_clients, source, ret);
}

int maps_put_filesystem(const struct maps *maps, __u32 device, int flags)
{
	int known;

	/* Replacing an entry could show a running program the memory of another. */
	if (bpf_map_lookup_elem(maps->filesystems, &device, &known) == 0 && known == flags)
		return 0;
	return bpf_map_update_elem(maps->filesystems, &device, &flags, BPF_ANY);
}

void maps_drop_other_filesystems(const struct maps *maps, const struct words *sorted_devices)
{
	_cleanup_(words_clear) struct words gone = { 0 };
	__u32 device;

	map_foreach(maps->filesystems, &device)
		if (!words_have(sorted_devices, device))
			vec_push(&gone, device);
	vec_foreach(doomed, &gone)
		bpf_map_delete_elem(maps->filesystems, doomed);
}

int maps_add_mark(const struct maps *maps, const struct mark_key *key, __u32 slot)
{
	return bpf_map_update_elem(maps->mark_slots, key, &slot, BPF_NOEXIST);
}

void maps_drop_mark(const struct maps *maps, const struct mark_key *key)
{
	bpf_map_delete_elem(maps->mark_slots, key);
}

void maps_list_marks(const struct maps *maps,
		     void (*take)(void *context, const struct mark_key *key, __u32 slot),
		     void *context)
{
	struct mark_key key;
	__u32 slot;

	map_foreach(maps->mark_slots, &key)
		if (bpf_map_lookup_elem(maps->mark_slots, &key, &slot) == 0 && slot < MARK_SLOTS)
			take(context, &key, slot);
}
