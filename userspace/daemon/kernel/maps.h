/*
 * The pinned maps, as the daemon reads and writes them. A function that gets an entry returns 0, or
 * a negative errno if there is none.
 */
#pragma once

#include <bpf/bpf.h>

#include "base/diag.h"
#include "base/intern.h"
#include "shared/abi.h"

/* The proof at start-up has the last slots. */
#define PROOF_SLOT (SESSION_SLOTS - 1)
#define PROOF_TABLES 3
#define PROOF_TABLE_SLOT (TABLE_SLOTS - PROOF_TABLES)

static inline struct session_roles session_in_each_role(const struct session_entry *session)
{
	struct session_roles roles;

	for (size_t role = 0; role < ROLES; role++) {
		roles.as[role] = *session;
		roles.as[role].role = role;
	}
	return roles;
}

struct host_keys {
	struct host_key *at;
	size_t count;
	size_t capacity;
};

struct maps {
	int sessions;
	int tables;
	int own_pages;
	int filesystems;
	int socket_marks;
	int launchers;
	int ipc_makers;
	int signal_owners;
	int hosts;
	int resolvers;
	int dns_clients;
	int answers;
	int events;
	int mark_slots;
	int channels;
	int doorbells;
	/* The kernel and the daemon share this memory. Each array is indexed by a slot. */
	struct tally *tallies;
	struct envelope *envelopes;
	__u64 *table_ids;
	struct mark *marks;
	struct mark_summary *mark_summary;
	struct channel_owner *channel_owners;
};

int maps_open(struct maps *maps, struct diag *diag);

/* A session has an entry for the cgroup of its processes, and one for that of its held threads. */
int maps_get_session(const struct maps *maps, __u64 cgroup, struct session_entry *ret);
int maps_put_session(const struct maps *maps, __u64 cgroup, const struct session_entry *session);
void maps_drop_cgroup(const struct maps *maps, __u64 cgroup);
/* Removes what the maps hold about a session that has no process left, but for its tables. */
void maps_drop_session(const struct maps *maps, const struct session_entry *session);
void maps_drop_stray_sessions(const struct maps *maps, bool (*is_known)(void *context, __u64 id),
			      void *context);

/* A token tells a launcher from a later process with its pid. A process keeps its first token. */
int maps_give_token(const struct maps *maps, int pidfd, __u64 *token);
/* Returns a pidfd for the process, if it has this token. */
int maps_open_launcher(const struct maps *maps, pid_t pid, __u64 token);

int maps_get_socket_mark(const struct maps *maps, int socket, struct socket_mark *ret);
int maps_mark_listener(const struct maps *maps, int socket, enum socket_role role);

int maps_get_answer(const struct maps *maps, const struct answer_key *key,
		    struct answer_entry *ret);
int maps_put_answer(const struct maps *maps, const struct answer_key *key,
		    const struct answer_entry *answer);
void maps_drop_answer(const struct maps *maps, const struct answer_key *key);
void maps_drop_all_answers(const struct maps *maps);

int maps_get_host(const struct maps *maps, const struct host_key *key, struct host *ret);
int maps_put_host(const struct maps *maps, const struct host *host);
void maps_drop_host(const struct maps *maps, const struct host_key *key);
void maps_list_hosts(const struct maps *maps, struct host_keys *out);
int maps_get_resolver(const struct maps *maps, struct resolver *ret);
int maps_put_resolver(const struct maps *maps, const struct resolver *resolver);
int maps_get_dns_client(const struct maps *maps, const struct destination *source,
			struct dns_client *ret);

/* Lets sessions use a filesystem, which has these FILESYSTEM_* flags. */
int maps_put_filesystem(const struct maps *maps, __u32 device, int flags);
void maps_drop_other_filesystems(const struct maps *maps, const struct words *sorted_devices);

int maps_add_mark(const struct maps *maps, const struct mark_key *key, __u32 slot);
void maps_drop_mark(const struct maps *maps, const struct mark_key *key);
void maps_list_marks(const struct maps *maps,
		     void (*take)(void *context, const struct mark_key *key, __u32 slot),
		     void *context);
