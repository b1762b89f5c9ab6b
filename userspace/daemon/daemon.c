#include "daemon/daemon.h"

#include <systemd/sd-daemon.h>

#include "daemon/audit/reader.h"
#include "daemon/managed/kept_worker.h"
#include "daemon/managed/layers.h"
#include "daemon/managed/require.h"
#include "daemon/session/change.h"
#include "daemon/session/quota.h"
#include "daemon/vet/change.h"

static void on_session_event(struct daemon *daemon, struct session *session,
			     enum session_event event)
{
	static const struct diag ended = { .message = "the session has ended meanwhile" };
	uint64_t seq;

	switch (event) {
	case SESSION_STARTED:
		names_admit_local(&daemon->names, session);
		requests_review(&daemon->requests, session);
		seq = audit_session_start(&daemon->audit, session);
		server_pass_channel(&daemon->server, session);
		server_settle(&daemon->server, session, AWAITS_SESSION,
			      method_opened(session, seq));
		break;
	case SESSION_CHANGED:
		names_query_allowed(&daemon->names, session);
		requests_judge_again(&daemon->requests, session);
		break;
	case SESSION_MANAGED_CHANGED:
		names_admit_local(&daemon->names, session);
		break;
	case SESSION_SETTLED:
		server_settle(&daemon->server, session, AWAITS_CHANGE, NULL);
		break;
	case SESSION_KILLED:
		change_end_session(&daemon->vetting, session);
		requests_end_session(&daemon->requests, session);
		server_settle(&daemon->server, session, AWAITS_CHANGE,
			      failure_to_json(-ESRCH, &ended));
		break;
	case SESSION_EMPTY:
		audit_session_end(&daemon->audit, session);
		break;
	case SESSION_GONE:
		/* Without a cgroup the session never started, and its launcher still waits. */
		server_settle(&daemon->server, session, AWAITS_SESSION,
			      session->entry.id ? method_killed(session) :
						  failure_to_json(-ESRCH, &ended));
		holds_forget(&daemon->holds, session);
		kept_worker_forget(&daemon->managed, session);
		accounts_forget(&daemon->accounts, session);
		names_forget(&daemon->names, session);
		audit_forget(&daemon->audit, session);
		break;
	}
}

static void on_session_failure(struct daemon *daemon, struct session *session, int error,
			       const struct diag *diag)
{
	server_settle(&daemon->server, session,
		      session->phase == SESSION_COMPILING ? AWAITS_SESSION : AWAITS_CHANGE,
		      failure_to_json(error, diag));
}

static void on_session_record(struct daemon *daemon, struct session *session,
			      const struct record *record)
{
	audit_record(&daemon->audit, session, record);
}

static bool on_session_catch_up(struct daemon *daemon, struct session *session)
{
	return audit_catch_up(&daemon->audit, session);
}

static int on_table_bytes(struct daemon *daemon, uid_t uid, size_t bytes, struct diag *diag)
{
	return quota_check_bytes(&daemon->sessions, uid, bytes, diag);
}

static void on_ask(struct daemon *daemon, struct session *session, const struct ask_event *event)
{
	if (event->event.refusal.layer == VET_LAYER)
		change_take(&daemon->vetting, session, event);
	else
		requests_take_ask(&daemon->requests, session, event);
}

static void on_cut(struct daemon *daemon, struct session *session, const struct cut_event *event)
{
	resets_start(&daemon->resets, session->uid, event);
}

static void on_stall(struct daemon *daemon, struct session *session)
{
	requests_review(&daemon->requests, session);
}

static void on_request_news(struct daemon *daemon, const struct request *request)
{
	server_broadcast(&daemon->server, request);
}

static void on_change_end(struct daemon *daemon, struct session *session, uint64_t subject,
			  enum outcome outcome)
{
	vetting_take_outcome(&daemon->vetting, session, subject, outcome);
}

/* Each step may be waiting for the one before it. */
static void on_advance(struct daemon *daemon)
{
	static bool is_ready;

	managed_layers_advance(&daemon->managed);
	require_advance(&daemon->managed);
	sessions_advance(&daemon->sessions);
	requests_advance(&daemon->requests);
	vetting_advance(&daemon->vetting);

	/* At boot, logins wait for this notice, so a managed 'require' must be in force first. */
	if (!is_ready && daemon->sessions.managed_digest &&
	    !daemon->sessions.outside.tables.are_pending) {
		sd_notify(0, "READY=1");
		is_ready = true;
	}
}

int daemon_init(struct daemon *daemon, const struct daemon_directories *directories)
{
	struct sessions *sessions = &daemon->sessions;
	struct audit *audit = &daemon->audit;

	daemon->log.bundle = &daemon->managed.at[MANAGED_FILES - 1].facts.bundle;
	daemon->mounts.maps = &daemon->maps;
	table_store_init(&daemon->tables, &daemon->workers, &daemon->maps);
	daemon->tables.check_quota = on_table_bytes;
	daemon->tables.daemon = daemon;

	*sessions = (struct sessions){
		.maps = &daemon->maps,
		.tree = &daemon->tree,
		.tables = &daemon->tables,
		.workers = &daemon->workers,
		.directory = directories->sessions,
		.observer = { on_session_event, on_session_failure, on_session_record,
			      on_session_catch_up, daemon },
		.outside = { .sessions = sessions,
			     .phase = SESSION_RUNNING,
			     .is_adopted = true,
			     .id = SESSION_NONE,
			     .entry = { .id = SESSION_OUTSIDE, .slot = OUTSIDE_SLOT } },
	};

	/* These parts are large, and assigning one whole would touch all of its pages. */
	audit->log = &daemon->log;
	audit->sessions = sessions;
	audit->mounts = &daemon->mounts.mounts;
	audit->on_ask = on_ask;
	audit->on_cut = on_cut;
	audit->on_stall = on_stall;
	audit->daemon = daemon;
	daemon->names.sessions = sessions;
	daemon->names.audit = audit;
	daemon->holds.sessions = sessions;
	daemon->accounts.sessions = sessions;

	daemon->managed.sessions = sessions;
	daemon->requests.sessions = sessions;
	daemon->requests.audit = audit;
	daemon->requests.holds = &daemon->holds;
	daemon->requests.queries = &daemon->names.queries;
	daemon->requests.on_news = on_request_news;
	daemon->requests.on_change_end = on_change_end;
	daemon->requests.daemon = daemon;
	daemon->vetting =
		(struct vetting){ sessions, audit, &daemon->holds, .requests = &daemon->requests };
	daemon->server.services = (struct services){ sessions,		audit,
						     &daemon->requests, &daemon->vetting,
						     &daemon->managed,	.mounts = &daemon->mounts };
	memcpy(daemon->vetting.directories, directories->vetters, sizeof(directories->vetters));
	return loop_start(on_advance, daemon);
}
