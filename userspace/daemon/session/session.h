/* The life of a session that the daemon hosts: opened, entered, ended, or adopted after a restart.
 */
#pragma once

#include "daemon/api/peer.h"
#include "daemon/ask/hold.h"
#include "daemon/audit/tool_calls.h"
#include "daemon/dns/addresses.h"
#include "daemon/managed/layers.h"
#include "daemon/session/envelope.h"
#include "daemon/session/grants.h"
#include "daemon/session/limits.h"
#include "proto/call.h"
#include "proto/wire.h"

enum hosted_phase {
	HOSTED_COMPILING,
	HOSTED_RUNNING,
	HOSTED_ENDING,
};

/* What the daemon knows about one word of the session's tally. */
struct repeat {
	json_t *record; /* of the first refusal */
	__u32 hash;
	__u32 seen;	  /* the count at the last sweep */
	unsigned int age; /* in sweeps since the last record */
	unsigned int interval;
};

struct hosted {
	struct daemon *daemon;
	struct session_entry kernel; /* its id is 0 until the maps have it */
	char id[SESSION_ID_LENGTH + 1];
	bool adopted;
	enum hosted_phase phase;
	gid_t gid;
	struct hosted *parent;
	size_t children;
	char *cgroup;	     /* its name in the tree */
	json_t *description; /* that of the request, and started */
	size_t weight;	     /* the bytes that count against the user's quota, but for tables */

	struct policy policies[LAYER_KINDS];
	bool has_policy[LAYER_KINDS];
	struct policy
		watched; /* the files that its launcher vets. It has no rule if that vets none. */
	enum ask_mode ask;
	uint64_t ask_timeout;
	struct session_grants grants;
	struct layering layering;
	struct governance governance;
	struct holding holding;
	struct limit_watches limits;
	struct tool_calls tools;

	pid_t launcher;
	int launcher_pidfd;
	__u64 launcher_token;
	sd_event_source *launcher_watch;

	const char *end_reason;
	sd_event_source *empty_watch;
	sd_event_source *kill_again;
	uint64_t empty_since; /* and waiting for its turn to be dismantled, or 0 */

	struct admissions admissions;
	uint64_t refusals;
	bool has_overflowed; /* its share of the ring, since the last sweep */
	struct repeat repeats[TALLY_REPEATS];
};

/*
 * Takes the request's policies over, and starts compiling. server_settle() follows, with the reply
 * to "open". parent may be NULL.
 */
int hosted_open(struct daemon *daemon, struct hosted *parent, const struct peer *peer,
		struct request *request, size_t request_bytes, struct hosted **ret,
		struct diag *diag);
/* Once its tables are compiled: it gets its cgroups and its entries, and is then announced. */
int hosted_install(struct hosted *hosted, struct diag *diag);
void hosted_announce(struct hosted *hosted);
/* Frees a session that could not be opened. */
void hosted_abandon(struct hosted *hosted, int error, const struct diag *diag);
int hosted_enter(struct hosted *hosted, const struct peer *peer, struct diag *diag);
/* Kills all in it, nested sessions too. server_settle() follows, never before this returns. */
void hosted_end(struct hosted *hosted, const char *reason);

struct hosted *hosted_new(struct daemon *daemon, struct hosted *parent);
void hosted_free(struct hosted *hosted);
/* Ends the session when launcher_pidfd says that the launcher has. */
int hosted_watch_launcher(struct hosted *hosted);

struct hosted *hosted_find_by_cgroup(const struct daemon *daemon, __u64 id);
/* By id, or by name among one user's. Root also finds a name that one other user has. */
struct hosted *hosted_find(const struct daemon *daemon, uid_t uid, const char *id_or_name);
const char *hosted_name(const struct hosted *hosted);
const char *hosted_mode(const struct hosted *hosted);
/* 1 for an outermost session. */
size_t hosted_depth(const struct hosted *hosted);
const struct hosted *hosted_outermost(const struct hosted *hosted);
/* The session, of this one and those around it, that runs under --learn, or NULL. */
const struct hosted *hosted_learner(const struct hosted *hosted);
/* The outermost session, of this one and those around it, whose launcher vets, or NULL. */
const struct hosted *hosted_vetter(const struct hosted *hosted);
/* Every session encloses itself. */
bool hosted_encloses(const struct hosted *outer, const struct hosted *inner);
/* The members that say whose a record or a request is: session, uid, name and parents. */
json_t *hosted_identity(const struct hosted *hosted);
/* describe_event(), by the layer that the event names. */
json_t *hosted_describe(const struct hosted *hosted, const struct event *event, size_t size);
/* A guarantee stays lost, whatever is revoked later. The list may be NULL. */
void hosted_add_lost(struct hosted *hosted, const json_t *lost);
size_t hosted_count_processes(const struct hosted *hosted);

static inline struct envelope *hosted_envelope(const struct hosted *hosted)
{
	return &hosted->daemon->maps.envelopes[hosted->kernel.slot];
}
