#include "daemon/vet/vetter.h"

#include <sys/pidfd.h>

#include "base/timestamp.h"
#include "daemon/session/state.h"

#define VETTER_VERSION 1
/* A launcher that fetches no outcomes must not make the daemon hold any number of them. */
#define MAX_OUTCOMES 1024
#define RETRY_USEC (60 * USEC_PER_SEC)
/* This is longer than a worker may take to remove a TMPDIR. */
#define TEMPORARY_USEC (100 * USEC_PER_SEC)

static const struct codec saved_codec = OBJECT_CODEC(vetter,
	{ "session", FIELD(vetter, session), &codec_u64, REQUIRED },
	{ "token", FIELD(vetter, launcher.token), &codec_u64, REQUIRED },
	{ "uid", FIELD(vetter, uid), &codec_u32, REQUIRED },
	{ "gid", FIELD(vetter, launcher.gid), &codec_u32, REQUIRED },
	{ "launcher", FIELD(vetter, launcher.pid), &codec_u32, REQUIRED },
	{ "journal", FIELD(vetter, journal), &codec_text, REQUIRED },
);

struct vetter *vetter_find(const struct vetting *vetting, const char *id)
{
	vec_foreach(vetter, &vetting->vetters)
		if (streq((*vetter)->id, id))
			return *vetter;
	return NULL;
}

/* sessions_find() would also match a name, and any user can name a session after this id. */
struct session *vetter_session(const struct vetter *vetter)
{
	struct session *session =
		sessions_find_by_cgroup(vetter->vetting->sessions, vetter->session);

	return session && streq(session->id, vetter->id) ? session : NULL;
}

static int on_launcher_exit(sd_event_source *source, int fd, uint32_t events, void *context)
{
	struct vetter *vetter = context;

	vetter->launcher.watch = sd_event_source_disable_unref(vetter->launcher.watch);
	closep(&vetter->launcher.pidfd);
	loop_advance_soon();
	return 0;
}

static struct vetter *vetter_add(const struct vetter *model)
{
	struct vetter *vetter = memcpy(xcalloc(1, sizeof(*vetter)), model, sizeof(*model));
	struct launcher *launcher = &vetter->launcher;

	launcher->watch = NULL;
	launcher->pidfd =
		maps_open_launcher(model->vetting->sessions->maps, launcher->pid, launcher->token);
	if (launcher->pidfd >= 0 && sd_event_add_io(loop_get(), &launcher->watch, launcher->pidfd,
						    EPOLLIN, on_launcher_exit, vetter) < 0)
		abort();
	vec_push(&model->vetting->vetters, vetter);
	return vetter;
}

struct vetter *vetter_ensure(struct vetting *vetting, const struct session *session)
{
	const struct session *owner = session_vetter(session);
	struct vetter *vetter = vetter_find(vetting, owner->id);
	struct vetter model = { .vetting = vetting,
				.session = owner->entry.id,
				.uid = owner->uid,
				.launcher = owner->launcher,
				.is_nested = owner->parent };

	memcpy(model.id, owner->id, sizeof(model.id));
	vetter = vetter ?: vetter_add(&model);
	return vetter->launcher.pidfd >= 0 ? vetter : NULL;
}

bool vetter_owns(const struct vetter *vetter, const struct placed_mark *mark)
{
	return mark->state->session == vetter->session &&
	       mark->state->launcher == vetter->launcher.token;
}

void vetter_wake(const struct vetter *vetter)
{
	pidfd_send_signal(vetter->launcher.pidfd, SIGCHLD, NULL, 0);
}

void vetting_take_outcome(struct vetting *vetting, const struct session *session, uint64_t subject,
			  enum outcome outcome)
{
	struct vetter *vetter = vetter_find(vetting, session_vetter(session)->id);

	if (!vetter || vetter->news.outcomes.count >= MAX_OUTCOMES)
		return;
	vec_push(&vetter->news.outcomes, (struct vet_outcome){ subject, outcome == OUTCOME_APPROVED,
							       outcome == OUTCOME_DENIED });
	vetter_wake(vetter);
}

static int vetter_save(const struct vetter *vetter, const char *directory)
{
	json_t *saved = json_pack("{si}", "v", VETTER_VERSION);
	_cleanup_free_ char *path = xasprintf("%s/%s", directory, vetter->id);

	codec_encode_into(&saved_codec, vetter, saved);
	return state_write_json(path, 0600, saved);
}

int vetter_set_journal(struct vetter *vetter, const char *journal, struct diag *diag)
{
	int r = -ENOENT;

	if (vetter->journal || vetter->is_nested || !journal)
		return 0;
	vetter->journal = xstrdup(journal);
	for (size_t i = 0; i < VETTER_DIRECTORIES && r < 0; i++)
		r = vetter_save(vetter, vetter->vetting->directories[i]);
	if (r == 0)
		return 0;
	free(TAKE_PTR(vetter->journal));
	return diag_set_errno(diag, r, "cordond cannot write to %s",
			      vetter->vetting->directories[0]);
}

static void on_sweep(void *context)
{
	struct vetting *vetting = context;

	timer_set(&vetting->sweep, marks_sweep(&vetting->marks), on_sweep, vetting);
}

void vetting_sweep_soon(struct vetting *vetting)
{
	timer_within(&vetting->sweep, USEC_PER_SEC, on_sweep, vetting);
}

static void on_temporary_review(void *marks)
{
	marks_review_temporary(marks);
}

void vetting_review_temporary_later(struct vetting *vetting)
{
	timer_set(&vetting->temporary_review, timestamp_boot() + TEMPORARY_USEC,
		  on_temporary_review, &vetting->marks);
}

void vetter_finish(struct vetter *vetter)
{
	struct vetting *vetting = vetter->vetting;

	vec_foreach(mark, &vetting->marks.all)
		if (vetter_owns(vetter, *mark))
			marks_settle(*mark);
	vetting_sweep_soon(vetting);
	for (size_t i = 0; i < VETTER_DIRECTORIES && vetter->journal; i++) {
		_cleanup_free_ char *path = xasprintf("%s/%s", vetting->directories[i], vetter->id);

		unlink(path);
	}
	vec_forget(&vetting->vetters, vetter);
	sd_event_source_disable_unref(vetter->launcher.watch);
	closep(&vetter->launcher.pidfd);
	vet_news_clear(&vetter->news);
	free(vetter->journal);
	free(vetter);
}

static void on_retry(void *context)
{
	loop_advance_soon();
}

/* After a failure the marks stay. The user's home may just not be mounted yet. */
static void on_recovered(void *context, int error, struct buf *output, struct diag *diag)
{
	struct vetter *vetter = context;
	struct vetting *vetting = vetter->vetting;

	if (error == 0) {
		vetter_finish(vetter);
		return;
	}
	if (!vetter->retry_at)
		loop_warn(0, "cannot take back what session %s left unvetted, and keeps trying: %s",
			  vetter->id, diag->message);
	vetter->is_recovering = false;
	vetter->retry_at = timestamp_boot() + RETRY_USEC;
	timer_set(&vetting->retry, vetter->retry_at, on_retry, vetting);
}

/* The worker counts as the launcher, and so can read what has its marks. */
static int worker_take_token(void *context)
{
	_cleanup_close_ int pidfd = pidfd_open(getpid(), 0);
	const struct vetter *vetter = context;

	return maps_give_token(vetter->vetting->sessions->maps, pidfd,
			       &(__u64){ vetter->launcher.token });
}

static void vetter_recover(struct vetter *vetter)
{
	struct marks *marks = &vetter->vetting->marks;

	vetter->is_recovering = true;
	/* Readers wait for the worker. */
	vec_foreach(mark, &marks->all)
		if (vetter_owns(vetter, *mark) && (*mark)->state->is_active)
			marks_activate(marks, *mark, false);
	job_start(vetter->vetting->sessions->workers,
		  (struct job_order){ { vetter->uid, LANE_RECOVERY },
				      "recover",
				      &vetter->launcher.gid,
				      job_input(xstrdup(vetter->journal)),
				      on_recovered,
				      vetter,
				      .prepare = worker_take_token });
}

void vetting_advance(struct vetting *vetting)
{
	for (size_t i = vetting->vetters.count; i--;) {
		struct vetter *vetter = vetting->vetters.at[i];

		if (vetter->launcher.pidfd >= 0 || vetter->is_recovering ||
		    vetter->retry_at > timestamp_boot() || vetter_session(vetter))
			continue;
		if (vetter->journal)
			vetter_recover(vetter);
		else
			vetter_finish(vetter);
	}
}

static void vetter_load(struct vetting *vetting, const char *directory, const char *id)
{
	_cleanup_free_ char *path = xasprintf("%s/%s", directory, id);
	json_auto_t *saved = json_load_file(path, 0, NULL);
	struct vetter model = { .vetting = vetting };

	if (strlen(id) != SESSION_ID_LENGTH || vetter_find(vetting, id) ||
	    json_integer_value(json_object_get(saved, "v")) != VETTER_VERSION ||
	    codec_decode(&saved_codec, saved, &model) < 0)
		return;
	memcpy(model.id, id, sizeof(model.id));
	vetter_add(&model);
}

/* A mark guards nothing if it never had a pass, or if no vetter is left to own it. */
static void mark_adopt(struct vetting *vetting, struct placed_mark *mark)
{
	const struct session *session =
		sessions_find_by_cgroup(vetting->sessions, mark->state->session);

	if (session_vetter(session))
		vetter_ensure(vetting, session);
	vec_foreach(vetter, &vetting->vetters) {
		if (vetter_owns(*vetter, mark) && mark->state->task) {
			mark->uid = (*vetter)->uid;
			return;
		}
	}
	marks_settle(mark);
}

void vetting_start(struct vetting *vetting)
{
	const char *const *directories = vetting->directories;

	for (size_t i = 0; i < VETTER_DIRECTORIES; i++) {
		_cleanup_(closedirp) DIR *directory = NULL;
		const struct dirent *entry;

		mkdir(directories[i], 0700);
		directory = opendir(directories[i]);
		while (directory && (entry = readdir(directory)))
			vetter_load(vetting, directories[i], entry->d_name);
	}
	marks_adopt(&vetting->marks, vetting->sessions->maps);
	vec_foreach(mark, &vetting->marks.all)
		mark_adopt(vetting, *mark);
	vetting_sweep_soon(vetting);
	if (vetting->sessions->maps->mark_summary->temporary)
		vetting_review_temporary_later(vetting);
	loop_advance_soon();
}
