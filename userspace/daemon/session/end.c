#include "daemon/session/end.h"

#include <sys/epoll.h>

#include "base/path.h"
#include "base/pidfd.h"
#include "base/timestamp.h"
#include "daemon/cgroup/caller_limits.h"
#include "daemon/session/envelope.h"
#include "daemon/session/grants.h"
#include "daemon/session/limits.h"
#include "daemon/session/state.h"

/* A session waits this long for its events that lie behind an unfinished one in the ring. */
#define CATCH_UP_USEC 100000

void session_free(struct session *session)
{
	vec_forget(&session->sessions->all, session);
	if (session->parent)
		session->parent->children--;

	sd_event_source_disable_unref(session->launcher.watch);
	closep(&session->launcher.pidfd);
	sd_event_source_disable_unref(session->end.watch);
	timer_clear(&session->end.kill);
	timer_clear(&session->expiry);
	if (session->managed.job)
		job_cancel(session->managed.job);
	managed_policy_clear(&session->managed.latest);
	managed_policy_clear(&session->managed.previous);
	session_clear_grants(session);
	envelope_clear(session);
	limits_clear(session);
	session_policies_clear(&session->policies);
	state_clear(session);
	description_clear(&session->description);
	free(session->name);
	free(session->cgroup);
	free(session);
}

/* The state file goes first: without one, the next daemon cleans up all the rest. */
static void session_dismantle(struct session *session)
{
	const struct sessions *sessions = session->sessions;

	if (session->entry.id) {
		state_remove(session);
		maps_drop_cgroup(sessions->maps, session->held_cgroup);
		maps_drop_session(sessions->maps, &session->entry);
	}
	if (session->cgroup) {
		_cleanup_free_ char *run = path_extend(session->cgroup, "/" CGROUP_RUN);

		/* Most sessions have no other child, and then nothing needs listing. */
		cgroup_remove(sessions->tree, run);
		cgroup_remove(sessions->tree, session->cgroup);
		caller_limits_release(sessions->tree, session->cgroup);
	}
	session_notify(session, SESSION_GONE);
	session_free(session);
	/* What a dead launcher left unvetted is taken back once its session has gone. */
	loop_advance_soon();
}

void session_abandon(struct session *session, int error, const struct diag *diag)
{
	session_fail(session, error, diag);
	session_dismantle(session);
}

static void reap_next(void *context);

static void on_tmp_removed(void *context, int error, struct buf *output, struct diag *diag)
{
	struct sessions *sessions = context;

	timer_set(&sessions->reaper, NEXT_TURN, reap_next, sessions);
}

static void session_finish(struct session *session)
{
	const char *tmp = session->description.tmp;

	if (session->entry.id) {
		limits_report(session);
		session_notify(session, SESSION_EMPTY);
	}
	/* A nested session named its TMPDIR itself, and might have no right to remove it. */
	if (!session->parent && startswith(basename(tmp), SESSION_TMP_PREFIX) &&
	    !pidfd_is_alive(session->launcher.pidfd))
		job_start(session->sessions->workers,
			  (struct job_order){ { session->uid, LANE_CLEAN_UP },
					      "remove",
					      &session->launcher.gid,
					      job_input(xstrdup(tmp)),
					      on_tmp_removed,
					      .context = session->sessions });
	session_dismantle(session);
}

/* A removal that only waited in a queue would be lost with the daemon, so the session waits. */
static bool session_can_finish(const struct session *session)
{
	struct job_queue queue = { session->uid, LANE_CLEAN_UP };
	bool needs_removal = !session->parent && (session->end.reason == END_LAUNCHER_DIED ||
						  session->end.reason == END_UNKNOWN);

	if (session->children)
		return false;
	return !needs_removal || !job_queue_is_busy(session->sessions->workers, queue);
}

/*
 * Dismantling waits for the kernel, so each turn of the loop takes one session, and users take
 * turns. Otherwise a thousand that end at once would keep every client waiting.
 */
static void reap_next(void *context)
{
	struct sessions *sessions = context;
	uid_t first = sessions->reaped_uid + 1;
	struct session *next = NULL;
	size_t waiting = 0;

	sessions_foreach(session, sessions) {
		if (!session->end.empty_since)
			continue;
		waiting++;
		if ((!next || session->uid - first <= next->uid - first) &&
		    session_can_finish(session))
			next = session;
	}
	if (!next)
		return;
	sessions->reaped_uid = next->uid;
	if (!next->entry.id || sessions->observer.catch_up(sessions->observer.daemon, next) ||
	    timestamp_boot() > next->end.empty_since + CATCH_UP_USEC) {
		session_finish(next);
		waiting--;
	}
	if (waiting)
		timer_set(&sessions->reaper, NEXT_TURN, reap_next, sessions);
}

static void session_reap_if_empty(struct session *session)
{
	struct session_end *end = &session->end;

	if (end->watch && !cgroup_watch_empty(sd_event_source_get_io_fd(end->watch)))
		return;
	end->empty_since = timestamp_boot();
	end->watch = sd_event_source_disable_unref(end->watch);
	timer_clear(&end->kill);
	timer_set(&session->sessions->reaper, NEXT_TURN, reap_next, session->sessions);
}

static int on_cgroup_event(sd_event_source *source, int fd, uint32_t events, void *context)
{
	session_reap_if_empty(context);
	return 0;
}

/* On some kernels a fork can slip past cgroup.kill, so it is repeated until nothing is left. */
static void session_kill(void *context)
{
	struct session *session = context;

	if (session->entry.id)
		cgroup_kill(session->sessions->tree, session->cgroup);
	timer_within(&session->end.kill, USEC_PER_SEC, session_kill, session);
	session_reap_if_empty(session);
}

void session_end(struct session *session, enum end_reason reason)
{
	struct session_end *end = &session->end;
	int watch;

	if (session->phase == SESSION_ENDING)
		return;
	watch = session->entry.id ? cgroup_watch(session->sessions->tree, session->cgroup) :
				    -ENOENT;
	session->phase = SESSION_ENDING;
	end->reason = reason;
	session_notify(session, SESSION_KILLED);
	sessions_foreach(inner, session->sessions)
		if (inner->parent == session)
			session_end(inner, END_PARENT_ENDED);
	/* A change to an enclosing session may have been waiting for this one. */
	loop_advance_soon();

	/* If this daemon cannot watch the cgroup, the next one can. The session stays confined. */
	if (watch != -ENOENT &&
	    (watch < 0 || loop_watch(&end->watch, watch, EPOLLPRI, on_cgroup_event, session) < 0))
		abort();
	timer_set(&end->kill, NEXT_TURN, session_kill, session);
}

static int on_launcher_exit(sd_event_source *source, int fd, uint32_t events, void *context)
{
	sd_event_source_set_enabled(source, SD_EVENT_OFF);
	session_end(context, END_LAUNCHER_DIED);
	return 0;
}

int session_end_with_launcher(struct session *session)
{
	return sd_event_add_io(loop_get(), &session->launcher.watch, session->launcher.pidfd,
			       EPOLLIN, on_launcher_exit, session);
}
