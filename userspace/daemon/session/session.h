/*
 * A session as the daemon holds it, and the list of all sessions. The files of this folder take a
 * session through its life, and tell the observer about each step.
 */
#pragma once

#include <sys/uio.h>

#include "daemon/cgroup/cgroup.h"
#include "daemon/tables/store.h"
#include "proto/call.h"

enum session_phase {
	SESSION_COMPILING,
	SESSION_RUNNING,
	SESSION_ENDING,
};

/* A grant, an approval, or a person's "no". */
struct session_grant {
	struct rule rule;
	struct grant grant;
	uint64_t deadline; /* This is a boot time, or 0. */
	uint64_t digest;   /* For a "no", this is the digest of the ask. */
	bool in_force;
};

struct grant_list {
	struct session_grant *at;
	size_t count;
	size_t capacity;
	size_t bytes; /* These count against the user's quota. */
};

/* The tables that an envelope names, and the boot times at which it turns to the next row. */
struct table_set {
	struct stored_table *rows[ENVELOPE_ROWS][ENVELOPE_TABLES];
	uint64_t deadline;
	uint64_t later_deadline;
	enum session_mode mode;
};

/* The current tables stay in force until all the wanted ones are compiled. */
struct session_tables {
	struct table_set current;
	struct table_set wanted;
	bool are_pending;
	bool are_awaited; /* A client waits for the change. */
	uint64_t revision;
	uint64_t changed_at;
};

#define MANAGED_DIGEST_LENGTH 32
extern const struct codec managed_digest_codec;

/* A nested session uses the policy of its outermost one, and has only its own 'since'. */
struct session_managed {
	struct managed_policy latest;
	struct managed_policy previous; /* Refusals that are still in the ring may need it. */
	char digest[MANAGED_DIGEST_LENGTH + 1]; /* This names the texts behind the latest. */
	uint64_t since; /* This is the boot time at which the kernel got the latest, or NEVER. */
	/* A worker may be resolving these files, with the texts of this digest, for the session. */
	struct job *job;
	const struct managed_files *job_files;
	char job_digest[MANAGED_DIGEST_LENGTH + 1];
};

struct limit_watches {
	sd_event_source *sources[LIMIT_KINDS];
	uint64_t seen[LIMIT_KINDS];
	struct timer pause;
};

struct launcher {
	pid_t pid;
	gid_t gid;
	__u64 token;
	int pidfd;
	sd_event_source *watch;
};

struct session_end {
	enum end_reason reason;
	sd_event_source *watch; /* It fires when the cgroup becomes empty. */
	struct timer kill;
	uint64_t empty_since; /* From then on it waits for its turn to be taken apart. */
};

struct session_state {
	struct timer timer;
	struct iovec view; /* The texts of the policies may lie in this mapping of a state file. */
};

struct session {
	struct sessions *sessions;
	struct session *parent;
	size_t children;
	enum session_phase phase;
	bool is_adopted;

	char id[SESSION_ID_LENGTH + 1];
	char *name;
	uid_t uid;
	struct description description;
	uint64_t started;
	enum ask_mode ask;
	uint64_t ask_timeout;
	bool is_frozen;	  /* A client has it so. */
	size_t approvers; /* These watch this outermost session alone, as its launcher does. */
	enum session_mode mode; /* The one in force is that of the current tables. */
	bool mode_is_pinned;
	bool wants_undo;	  /* Once it has started, its envelope says whether undo is on. */
	struct relay_ports relay; /* Likewise. */
	uint64_t refusals;
	/* This daemon has logged more than its start and end, for it or for one nested in it. */
	bool is_eventful;
	size_t weight; /* These bytes count against the user's quota, besides tables and grants. */

	struct session_entry entry; /* Its id is 0 until the session has a cgroup. */
	char *cgroup;		    /* This is a name in the tree. */
	__u64 held_cgroup;	    /* This is the id of the frozen child, or 0. */

	struct launcher launcher;
	struct session_policies policies;
	struct session_state state;
	struct grant_list grants;
	struct grant_list refused;
	struct timer expiry;
	struct session_managed managed;
	struct session_tables tables;
	struct limit_watches limits;
	struct session_end end;
};

enum session_event {
	SESSION_STARTED,	 /* Its tables are in force, and its first process may enter. */
	SESSION_CHANGED,	 /* It has new tables. */
	SESSION_MANAGED_CHANGED, /* It has new managed layers. */
	SESSION_SETTLED,	 /* A change is in force, in all nested sessions too. */
	SESSION_KILLED,		 /* Its processes are being killed. */
	SESSION_EMPTY,		 /* Its last records are due. */
	SESSION_GONE,		 /* It is about to be freed. */
};

struct session_observer {
	void (*notify)(struct daemon *daemon, struct session *session, enum session_event event);
	/* A session could not be opened, or a running one could not be changed. */
	void (*fail)(struct daemon *daemon, struct session *session, int error,
		     const struct diag *diag);
	void (*record)(struct daemon *daemon, struct session *session, const struct record *record);
	/* Logs the session's events in the ring, and says whether that got all of them. */
	bool (*catch_up)(struct daemon *daemon, struct session *session);
	struct daemon *daemon;
};

struct sessions {
	const struct maps *maps;
	const struct cgroup_tree *tree;
	struct table_store *tables;
	struct workers *workers;
	const char *directory; /* This has a state file for each session. */
	struct session_observer observer;
	/* This names the managed files' texts. It is NULL while they are read; launches wait. */
	const char *managed_digest;

	VEC(struct session *) all; /* Parents come before their children. */
	struct session outside;	   /* It stands for all processes that are in no session. */
	struct timer reaper;
	uid_t reaped_uid;
};

/* Declares a variable that is each session in turn. The body must not add or free one. */
#define sessions_foreach(each, list)                                                             \
	for (struct session **at_##each = (list)->all.at, *each;                                 \
	     at_##each && at_##each < (list)->all.at + (list)->all.count && (each = *at_##each); \
	     at_##each++)

struct session *session_new(struct sessions *sessions, struct session *parent);
struct session *sessions_find_by_cgroup(const struct sessions *sessions, __u64 id);
/* Finds an id, or a name among one user's sessions. For root, one other user may have the name. */
struct session *sessions_find(const struct sessions *sessions, uid_t uid, const char *id_or_name);

/* An outermost session has the depth 1. */
size_t session_depth(const struct session *session);
const struct session *session_outermost(const struct session *session);
/* Of this session and those around it, the one that runs under --learn, or NULL. */
const struct session *session_learner(const struct session *session);
/* Of this session and those around it, the outermost whose launcher vets, or NULL. */
const struct session *session_vetter(const struct session *session);
/* Every session encloses itself. */
bool session_encloses(const struct session *outer, const struct session *inner);
/* The result borrows its texts from the sessions, and keeps its list in parents. */
struct identity session_identity(const struct session *session,
				 struct session_name parents[static SESSION_MAX_DEPTH]);
size_t session_count_processes(const struct session *session);
void session_put_answer(const struct session *session, const struct answer_key *key,
			const struct answer_entry *answer);
/* Makes the frozen cgroup for threads that wait, or takes over an earlier daemon's. */
int session_prepare_held_cgroup(struct session *session);

static inline bool session_has_agent(const struct session *session)
{
	return session->policies.programs.rules.count;
}

static inline struct envelope *session_envelope(const struct session *session)
{
	return &session->sessions->maps->envelopes[session->entry.slot];
}

static inline void session_notify(struct session *session, enum session_event event)
{
	session->sessions->observer.notify(session->sessions->observer.daemon, session, event);
}

static inline void session_fail(struct session *session, int error, const struct diag *diag)
{
	session->sessions->observer.fail(session->sessions->observer.daemon, session, error, diag);
}

static inline void session_record(struct session *session, const struct record *record)
{
	session->sessions->observer.record(session->sessions->observer.daemon, session, record);
}
