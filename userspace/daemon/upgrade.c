#include "daemon/upgrade.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "daemon/kernel/loader.h"
#include "daemon/managed/require.h"
#include "daemon/session/adopt.h"
#include "daemon/session/envelope.h"

/* The old daemon has admitted all of it. */
static int admit(struct daemon *daemon, uid_t uid, size_t bytes, struct diag *diag)
{
	return 0;
}

/* A session that is left without tables is refused everything, and the daemon then ends it. */
static void session_finish(struct session *session, const struct diag *failure)
{
	struct envelope *envelope = session_envelope(session);
	__u64 revision = envelope->revision;

	if (failure)
		loop_warn(0, "cannot compile the policy of session %s anew: %s", session->id,
			  failure->message);
	else
		envelope_commit(session);
	/* If the old daemon left a change half done, the new one has to see that. */
	envelope->revision = revision;
}

static void on_advance(struct daemon *daemon)
{
	const struct diag *failure;

	if (envelope_check(&daemon->sessions.outside, &failure) == -EAGAIN)
		return;
	sessions_foreach(session, &daemon->sessions)
		if (envelope_check(session, &failure) == -EAGAIN)
			return;
	sessions_foreach(session, &daemon->sessions)
		session_finish(session, envelope_check(session, &failure) < 0 ? failure : NULL);
	if (envelope_commit_managed(&daemon->sessions.outside) < 0)
		loop_warn(0,
			  "cannot compile 'require' anew, so it pauses until its files are read");
	sd_event_exit(loop_get(), 0);
}

static int rebuild(struct daemon *daemon, struct diag *diag)
{
	int r = loop_start(on_advance, daemon);

	if (r < 0)
		return diag_set_errno(diag, r, "cannot set up the event loop");
	r = maps_open(&daemon->maps, diag) ?: mount_watch_start(&daemon->mounts, diag);
	if (r < 0)
		return r;
	daemon->tables.check_quota = admit;
	require_load(&daemon->sessions);
	envelope_want(&daemon->sessions.outside);
	sessions_load_saved(&daemon->sessions);
	sessions_foreach(session, &daemon->sessions)
		envelope_want(session);
	r = sd_event_loop(loop_get());
	return r < 0 ? diag_set_errno(diag, r, "the event loop failed") : 0;
}

/* A child does it, so that no other part of the daemon hears of sessions before it has started. */
int upgrade_fill(void *daemon, struct diag *diag)
{
	pid_t child = fork();
	int status = 0;

	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
		if (rebuild(daemon, diag) == 0)
			_exit(EXIT_SUCCESS);
		diag_print(diag, "error", stderr);
		_exit(EXIT_FAILURE);
	}
	if (child > 0 && waitpid(child, &status, 0) == child && status == 0)
		return 0;
	diag_set(diag, -EIO, "cannot carry the running sessions over to this version");
	return diag_fix(diag, -EIO, UPGRADE_FIX);
}
