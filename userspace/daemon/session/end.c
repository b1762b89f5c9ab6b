/* Ending a session, and taking it apart once it is empty. */
#include "daemon/session/session.h"

#include "base/timestamp.h"
#include "daemon/api/server.h"
#include "daemon/ask/requests.h"
#include "daemon/audit/refusals.h"
#include "daemon/cgroup/caller_limits.h"
#include "daemon/loop/job.h"
#include "daemon/session/state.h"
#include "daemon/vet/change.h"

#define CATCH_UP_USEC 100000

/* The state file goes first: without one, the next daemon cleans up all the rest. */
static void hosted_dismantle(struct hosted *hosted, json_t *reply)
{
	struct daemon *daemon = hosted->daemon;

	if (hosted->kernel.id) {
		state_remove(hosted);
		bpf_map_delete_elem(daemon->maps.sessions, &hosted->holding.cgroup);
		maps_drop_session(&daemon->maps, &hosted->kernel);
	}
	if (hosted->cgroup) {
		cgroup_remove(&daemon->tree, hosted->cgroup);
		caller_limits_release(&daemon->tree, hosted->cgroup);
	}
	server_settle(daemon, hosted, reply);
	hosted_free(hosted);
	/* What a dead launcher left unvetted is taken back once its session has gone. */
	daemon_advance_soon(daemon);
}

void hosted_abandon(struct hosted *hosted, int error, const struct diag *diag)
{
	json_auto_t *reply = failure_to_json(error, diag);

	hosted_dismantle(hosted, reply);
}

static void on_removed(void *context, int error, struct buf *output, struct diag *diag)
{
	const struct daemon *daemon = context;

	sd_event_source_set_enabled(daemon->reaper, SD_EVENT_ONESHOT);
}

static void hosted_remove_tmp(const struct hosted *hosted)
{
	_cleanup_free_ char *uid = xasprintf("%u", hosted->kernel.uid);
	_cleanup_free_ char *gid = xasprintf("%u", hosted->gid);
	_cleanup_free_ char *tmp = json_to_bytes(json_object_get(hosted->description, "tmp"));

	if (tmp && startswith(basename(tmp), SESSION_TMP_PREFIX))
		job_start(hosted->daemon, JOB_QUEUE(hosted->kernel.uid, LANE_CLEAN_UP),
			  (const char *[]){ "remove", uid, gid, NULL }, TAKE_PTR(tmp), on_removed,
			  hosted->daemon);
}

static void hosted_finish(struct hosted *hosted)
{
	json_auto_t *reply = NULL;

	if (hosted->kernel.id) {
		limits_report(hosted);
		audit_session_end(hosted);
	}
	/* A nested session named that path itself, and might have no right to remove it. */
	if (!hosted->parent &&
	    (hosted->launcher_pidfd < 0 || !pidfd_is_alive(hosted->launcher_pidfd)))
		hosted_remove_tmp(hosted);
	reply = json_object();
	hosted_dismantle(hosted, reply);
}

/* A removal that only waited in a queue would be lost with the daemon, so the session waits. */
static bool hosted_can_finish(const struct hosted *hosted)
{
	bool has_no_launcher =
		streq(hosted->end_reason, "launcher-died") || streq(hosted->end_reason, "unknown");

	return !hosted->children &&
	       (hosted->parent || !has_no_launcher ||
		!job_queue_is_busy(hosted->daemon, JOB_QUEUE(hosted->kernel.uid, LANE_CLEAN_UP)));
}

/*
 * Dismantling waits for the kernel, so each turn of the loop takes one session, and users take
 * turns. Otherwise a thousand that end at once would keep every client waiting.
 */
static int on_reap(sd_event_source *source, uint64_t now, void *context)
{
	struct daemon *daemon = context;
	uid_t first = daemon->reaped_uid + 1;
	struct hosted *next = NULL;
	size_t waiting = 0;

	vec_foreach(hosted, &daemon->sessions) {
		if (!(*hosted)->empty_since)
			continue;
		waiting++;
		if ((!next || (*hosted)->kernel.uid - first <= next->kernel.uid - first) &&
		    hosted_can_finish(*hosted))
			next = *hosted;
	}
	if (!next)
		return 0;
	daemon->reaped_uid = next->kernel.uid;
	if (!next->kernel.id || audit_catch_up(next) ||
	    timestamp_boot() > next->empty_since + CATCH_UP_USEC) {
		hosted_finish(next);
		waiting--;
	}
	if (waiting)
		sd_event_source_set_enabled(source, SD_EVENT_ONESHOT);
	return 0;
}

static void hosted_finish_if_empty(struct hosted *hosted)
{
	struct daemon *daemon = hosted->daemon;

	if (hosted->empty_watch &&
	    !cgroup_watch_empty(sd_event_source_get_io_fd(hosted->empty_watch)))
		return;
	hosted->empty_since = timestamp_boot();
	hosted->empty_watch = sd_event_source_disable_unref(hosted->empty_watch);
	hosted->kill_again = sd_event_source_disable_unref(hosted->kill_again);
	/* A timer that is always due queues behind other events, where a deferred one would not. */
	if (!daemon->reaper && sd_event_add_time(daemon->loop, &daemon->reaper, CLOCK_MONOTONIC, 0,
						 1, on_reap, daemon) < 0)
		abort();
	sd_event_source_set_enabled(daemon->reaper, SD_EVENT_ONESHOT);
}

static int on_cgroup_event(sd_event_source *source, int fd, uint32_t events, void *context)
{
	hosted_finish_if_empty(context);
	return 0;
}

/* On some kernels a fork can slip past cgroup.kill, so it is repeated until nothing is left. */
static int on_kill_again(sd_event_source *source, uint64_t now, void *context)
{
	struct hosted *hosted = context;

	if (hosted->kernel.id)
		cgroup_kill(&hosted->daemon->tree, hosted->cgroup);
	sd_event_source_set_time_relative(source, USEC_PER_SEC);
	sd_event_source_set_enabled(source, SD_EVENT_ONESHOT);
	hosted_finish_if_empty(hosted);
	return 0;
}

static void hosted_drop_business(struct hosted *hosted)
{
	json_auto_t *reply = failure_to_json(
		-ESRCH, &(struct diag){ .message = (char *)"the session has ended meanwhile" });

	change_end_session(hosted);
	desk_end_session(hosted);
	server_settle(hosted->daemon, &hosted->layering, reply);
	vec_foreach(other, &hosted->daemon->sessions)
		if ((*other)->parent == hosted)
			hosted_end(*other, "parent-ended");
	/* A change to an enclosing session may have been waiting for this one. */
	daemon_advance_soon(hosted->daemon);
}

void hosted_end(struct hosted *hosted, const char *reason)
{
	struct daemon *daemon = hosted->daemon;
	int watch;

	if (hosted->phase == HOSTED_ENDING)
		return;
	watch = hosted->kernel.id ? cgroup_watch(&daemon->tree, hosted->cgroup) : -ENOENT;
	hosted->phase = HOSTED_ENDING;
	hosted->end_reason = reason;
	hosted_drop_business(hosted);

	/* If the daemon cannot watch, the next one can: the session stays confined meanwhile. */
	if ((watch < 0 && watch != -ENOENT) ||
	    (watch >= 0 && (sd_event_add_io(daemon->loop, &hosted->empty_watch, watch, EPOLLPRI,
					    on_cgroup_event, hosted) < 0 ||
			    sd_event_source_set_io_fd_own(hosted->empty_watch, true) < 0)) ||
	    sd_event_add_time_relative(daemon->loop, &hosted->kill_again, CLOCK_MONOTONIC, 0, 1,
				       on_kill_again, hosted) < 0)
		abort();
}

static int on_launcher_exit(sd_event_source *source, int fd, uint32_t events, void *context)
{
	sd_event_source_set_enabled(source, SD_EVENT_OFF);
	hosted_end(context, "launcher-died");
	return 0;
}

int hosted_watch_launcher(struct hosted *hosted)
{
	return sd_event_add_io(hosted->daemon->loop, &hosted->launcher_watch,
			       hosted->launcher_pidfd, EPOLLIN, on_launcher_exit, hosted);
}
