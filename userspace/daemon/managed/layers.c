#include "daemon/managed/layers.h"

#include "daemon/managed/kept_worker.h"
#include "daemon/session/change.h"
#include "daemon/session/end.h"
#include "daemon/session/envelope.h"
#include "daemon/session/layers.h"
#include "daemon/session/limits.h"

void managed_layers_replace(const struct managed_files *files, struct session *session,
			    struct managed_policy *policy, const char *digest)
{
	for (size_t i = 0; i < MANAGED_FILES; i++) {
		if (!managed_file_is_broken(&files->at[i]))
			continue;
		codec_clear(&managed_part_codec, &policy->files[i]);
		codec_copy(&managed_part_codec, &session->managed.latest.files[i],
			   &policy->files[i]);
	}
	session_replace_managed(session, policy, digest);
}

/* Returns whether the session's limits got tighter. They never get looser while it runs. */
static bool limits_tighten(struct session *session)
{
	bool are_tighter = false;

	for (size_t i = 0; i < MANAGED_FILES; i++) {
		const struct managed_part *part = &session->managed.latest.files[i];

		for (size_t kind = 0; kind < LIMIT_KINDS && managed_part_refuses(part); kind++) {
			uint64_t *limit = &session->description.limits[kind];

			if (part->limits[kind] && (!*limit || part->limits[kind] < *limit)) {
				*limit = part->limits[kind];
				are_tighter = true;
			}
		}
	}
	return are_tighter;
}

static int session_take(const struct managed_files *files, struct session *session,
			struct managed_policy *policy, const char *digest, struct diag *diag)
{
	int r = 0;

	managed_layers_replace(files, session, policy, digest);
	if (limits_tighten(session) && session->phase == SESSION_RUNNING) {
		r = limits_apply(session, diag);
		limits_watch(session);
	}
	if (r == 0 && session->phase == SESSION_RUNNING)
		session_change(session);
	else if (r == 0)
		envelope_want_managed(session);
	return r;
}

static void session_give_up(struct session *session, int error, const struct diag *diag)
{
	if (session->phase == SESSION_COMPILING) {
		session_abandon(session, error, diag);
		return;
	}
	loop_warn(0, "cannot give session %s the managed policy, and so ends it: %s", session->id,
		  diag->message);
	session_end(session, END_POLICY_FAILED);
}

static void on_resolved(void *context, int error, struct buf *output, struct diag *diag)
{
	json_auto_t *json = error ? NULL : json_loadb(output->at, output->count, 0, NULL);
	_cleanup_(managed_policy_clear) struct managed_policy policy = { 0 };
	struct session *session = context;

	session->managed.job = NULL;
	loop_advance_soon();
	if (session->phase == SESSION_ENDING)
		return;
	if (!error && codec_decode(&managed_policy_codec, json, &policy) < 0)
		error = diag_set(diag, -EPROTO, "cordon-worker's result is malformed");
	if (!error)
		error = session_take(session->managed.job_files, session, &policy,
				     session->managed.job_digest, diag);
	if (error)
		session_give_up(session, error, diag);
}

static void session_note_files(const struct managed_files *files, struct session *session)
{
	session->managed.job_files = files;
	memcpy(session->managed.job_digest, files->digest, sizeof(files->digest));
}

static void session_resolve(const struct managed_files *files, struct session *session)
{
	const struct managed_job job = { .workspace = session->description.workspace,
					 .tmp = session->description.tmp };
	const struct job_order order = { .queue = { session->uid, LANE_MANAGED },
					 .gid = &session->launcher.gid,
					 .done = on_resolved,
					 .context = session };

	session_note_files(files, session);
	session->managed.job = managed_files_resolve(files, job, order);
}

static void on_resolved_by_kept_worker(struct session *session, struct buf *result)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };

	if (result)
		on_resolved(session, 0, result, &diag);
	else if (session->phase != SESSION_ENDING)
		session_resolve(session->managed.job_files, session);
}

static int session_advance(struct managed_files *files, struct session *session, struct diag *diag)
{
	int r = session->phase == SESSION_COMPILING ? managed_files_check(files, diag) : 0;

	if (r < 0 || session->parent || session->phase == SESSION_ENDING || session->managed.job ||
	    session_managed_is_current(session) || kept_worker_is_asked(files, session))
		return r;
	if (!*files->digest)
		return session_take(files, session, &(struct managed_policy){ 0 }, "", diag);
	/* The user can stop a kept worker, which must not delay an administrator's change. */
	if (session->phase == SESSION_COMPILING &&
	    kept_worker_ask(files, session, on_resolved_by_kept_worker))
		session_note_files(files, session);
	else
		session_resolve(files, session);
	return 0;
}

void managed_layers_advance(struct managed_files *files)
{
	struct sessions *sessions = files->sessions;

	sessions->managed_digest = managed_files_are_settled(files) ? files->digest : NULL;
	for (size_t i = sessions->managed_digest ? sessions->all.count : 0; i-- > 0;) {
		_cleanup_(diag_clear) struct diag diag = { 0 };
		int r = session_advance(files, sessions->all.at[i], &diag);

		if (r < 0)
			session_give_up(sessions->all.at[i], r, &diag);
	}
}
