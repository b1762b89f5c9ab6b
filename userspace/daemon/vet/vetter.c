#include "daemon/vet/vetter.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/timestamp.h"
#include "daemon/loop/job.h"

#define VETTER_VERSION 1
#define VETTER_FORMAT "{si sI sI sI sI si so}"
#define RETRY_USEC (60 * USEC_PER_SEC)
/* Longer than a worker may take to remove a TMPDIR. */
#define TEMPORARY_USEC (100 * USEC_PER_SEC)

/* The first outlasts a reboot. The second serves when that disk is full. */
static const char *const directories[] = { "/var/lib/cordon/vetting", RUN_DIRECTORY "/vetting" };

struct vetter *vetter_find(const struct daemon *daemon, const char *id)
{
	vec_foreach(vetter, &daemon->vetting->vetters)
		if (streq((*vetter)->id, id))
			return *vetter;
	return NULL;
}

static int on_launcher_exit(sd_event_source *source, int fd, uint32_t events, void *context)
{
	struct vetter *vetter = context;

	vetter->watch = sd_event_source_disable_unref(vetter->watch);
	closep(&vetter->pidfd);
	daemon_advance_soon(vetter->daemon);
	return 0;
}

/* The token tells the launcher from a later process with its pid. */
static struct vetter *vetter_add(const struct vetter *model)
{
	struct daemon *daemon = model->daemon;
	struct vetter *vetter = xcalloc(1, sizeof(*vetter));
	__u64 token;

	*vetter = *model;
	vetter->pidfd = pidfd_open(vetter->launcher, 0);
	if (bpf_map_lookup_elem(daemon->maps.launchers, &vetter->pidfd, &token) < 0 ||
	    token != vetter->token)
		closep(&vetter->pidfd);
	else if (sd_event_add_io(daemon->loop, &vetter->watch, vetter->pidfd, EPOLLIN,
				 on_launcher_exit, vetter) < 0)
		abort();
	vec_push(&daemon->vetting->vetters, vetter);
	return vetter;
}

struct vetter *vetter_ensure(const struct hosted *hosted)
{
	const struct hosted *owner = hosted_vetter(hosted);
	struct vetter *vetter = vetter_find(hosted->daemon, owner->id);
	struct vetter model = { .daemon = hosted->daemon,
				.session = owner->kernel.id,
				.token = owner->launcher_token,
				.uid = owner->kernel.uid,
				.gid = owner->gid,
				.launcher = owner->launcher,
				.is_nested = owner->parent };

	memcpy(model.id, owner->id, sizeof(model.id));
	vetter = vetter ?: vetter_add(&model);
	return vetter->pidfd >= 0 ? vetter : NULL;
}

bool vetter_owns(const struct vetter *vetter, const struct placed_mark *mark)
{
	return mark->state->session == vetter->session && mark->state->launcher == vetter->token;
}

void vetter_wake(const struct vetter *vetter)
{
	pidfd_send_signal(vetter->pidfd, SIGCHLD, NULL, 0);
}

static int vetter_save(const struct vetter *vetter, const char *directory, const char *journal)
{
	json_auto_t *saved =
		json_pack(VETTER_FORMAT, "v", VETTER_VERSION, "session",
			  (json_int_t)vetter->session, "token", (json_int_t)vetter->token, "uid",
			  (json_int_t)vetter->uid, "gid", (json_int_t)vetter->gid, "launcher",
			  vetter->launcher, "journal", json_bytes(journal));
	_cleanup_free_ char *path = xasprintf("%s/%s", directory, vetter->id);
	_cleanup_free_ char *line = json_line(saved);

	return io_replace_file(path, 0600, line, strlen(line));
}

int vetter_set_journal(struct vetter *vetter, const char *journal, struct diag *diag)
{
	int r = -ENOENT;

	if (vetter->journal || vetter->is_nested || !journal)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(directories) && r < 0; i++)
		r = vetter_save(vetter, directories[i], journal);
	if (r < 0)
		return diag_set_errno(diag, r, "cordond cannot write to %s", directories[0]);
	vetter->journal = xstrdup(journal);
	return 0;
}

static int on_sweep(sd_event_source *source, uint64_t due, void *context)
{
	struct daemon *daemon = context;

	daemon_set_timer(daemon, &daemon->vetting->sweep, marks_sweep(&daemon->vetting->marks),
			 on_sweep, daemon);
	return 0;
}

void vetter_sweep_soon(struct daemon *daemon)
{
	if (!daemon->vetting->sweep ||
	    sd_event_source_get_enabled(daemon->vetting->sweep, NULL) <= 0)
		daemon_set_timer(daemon, &daemon->vetting->sweep, timestamp_boot() + USEC_PER_SEC,
				 on_sweep, daemon);
}

static int on_temporary_review(sd_event_source *source, uint64_t due, void *context)
{
	marks_review_temporary(context);
	return 0;
}

void vetter_review_temporary_later(struct daemon *daemon)
{
	daemon_set_timer(daemon, &daemon->vetting->temporary_review,
			 timestamp_boot() + TEMPORARY_USEC, on_temporary_review,
			 &daemon->vetting->marks);
}

void vetter_finish(struct vetter *vetter)
{
	struct daemon *daemon = vetter->daemon;

	vec_foreach(mark, &daemon->vetting->marks.all)
		if (vetter_owns(vetter, *mark))
			marks_settle(*mark);
	vetter_sweep_soon(daemon);
	for (size_t i = 0; i < ARRAY_SIZE(directories) && vetter->journal; i++) {
		_cleanup_free_ char *path = xasprintf("%s/%s", directories[i], vetter->id);

		unlink(path);
	}
	vec_forget(&daemon->vetting->vetters, vetter);
	sd_event_source_disable_unref(vetter->watch);
	closep(&vetter->pidfd);
	vet_news_clear(&vetter->news);
	free(vetter->journal);
	free(vetter);
}

static int on_retry(sd_event_source *source, uint64_t due, void *context)
{
	daemon_advance_soon(context);
	return 0;
}

/* After a failure the marks stay. The user's home may just not be mounted yet. */
static void on_recovered(void *context, int error, struct buf *output, struct diag *diag)
{
	struct vetter *vetter = context;
	struct daemon *daemon = vetter->daemon;

	if (error == 0) {
		vetter_finish(vetter);
		return;
	}
	if (!vetter->retry_at)
		daemon_warn(0,
			    "cannot take back what session %s left unvetted, and keeps trying: %s",
			    vetter->id, diag->message);
	vetter->is_recovering = false;
	vetter->retry_at = timestamp_boot() + RETRY_USEC;
	daemon_set_timer(daemon, &daemon->vetting->retry, vetter->retry_at, on_retry, daemon);
}

static void vetter_recover(struct vetter *vetter)
{
	_cleanup_free_ char *uid = xasprintf("%u", vetter->uid);
	_cleanup_free_ char *gid = xasprintf("%u", vetter->gid);
	struct marks *marks = &vetter->daemon->vetting->marks;
	struct job *job;

	vetter->is_recovering = true;
	/* Readers wait for the worker, and so does the worker until it has the token. */
	vec_foreach(mark, &marks->all)
		if (vetter_owns(vetter, *mark) && (*mark)->state->is_active)
			marks_activate(marks, *mark, false);
	job = job_start(vetter->daemon, JOB_QUEUE(vetter->uid, LANE_RECOVERY),
			(const char *[]){ "recover", uid, gid, NULL }, xstrdup(vetter->journal),
			on_recovered, vetter);
	job_lend_token(job, vetter->token);
}

void vetter_advance(struct daemon *daemon)
{
	for (size_t i = daemon->vetting->vetters.count; i--;) {
		struct vetter *vetter = daemon->vetting->vetters.at[i];

		if (vetter->pidfd >= 0 || vetter->is_recovering ||
		    vetter->retry_at > timestamp_boot() || hosted_find(daemon, 0, vetter->id))
			continue;
		if (vetter->journal)
			vetter_recover(vetter);
		else
			vetter_finish(vetter);
	}
}

static void vetter_load(struct daemon *daemon, const char *directory, const char *id)
{
	_cleanup_free_ char *path = xasprintf("%s/%s", directory, id);
	json_auto_t *saved = json_load_file(path, 0, NULL);
	struct vetter model = { .daemon = daemon };
	json_int_t session, token, uid, gid;
	json_t *journal;
	int version;

	if (strlen(id) != SESSION_ID_LENGTH || vetter_find(daemon, id) ||
	    json_unpack(saved, VETTER_FORMAT, "v", &version, "session", &session, "token", &token,
			"uid", &uid, "gid", &gid, "launcher", &model.launcher, "journal",
			&journal) < 0 ||
	    version != VETTER_VERSION)
		return;
	memcpy(model.id, id, sizeof(model.id));
	model.session = session;
	model.token = token;
	model.uid = uid;
	model.gid = gid;
	model.journal = json_to_bytes(journal);
	vetter_add(&model);
}

static void vetters_load(struct daemon *daemon, const char *path)
{
	_cleanup_(closedirp) DIR *directory = NULL;
	const struct dirent *entry;

	mkdir(path, 0700);
	directory = opendir(path);
	while (directory && (entry = readdir(directory)))
		vetter_load(daemon, path, entry->d_name);
}

/* A mark that never had a pass guards nothing. Nor does one whose launcher was in a session itself.
 */
static void mark_adopt(struct daemon *daemon, struct placed_mark *mark)
{
	const struct hosted *hosted = hosted_find_by_cgroup(daemon, mark->state->session);

	if (hosted_vetter(hosted))
		vetter_ensure(hosted);
	vec_foreach(vetter, &daemon->vetting->vetters) {
		if (vetter_owns(*vetter, mark) && mark->state->task) {
			mark->uid = (*vetter)->uid;
			return;
		}
	}
	marks_settle(mark);
}

void vetter_start(struct daemon *daemon)
{
	mkdir("/var/lib/cordon", 0755);
	for (size_t i = 0; i < ARRAY_SIZE(directories); i++)
		vetters_load(daemon, directories[i]);
	marks_adopt(&daemon->vetting->marks, &daemon->maps);
	vec_foreach(mark, &daemon->vetting->marks.all)
		mark_adopt(daemon, *mark);
	vetter_sweep_soon(daemon);
	if (daemon->maps.mark_summary->temporary)
		vetter_review_temporary_later(daemon);
	daemon_advance_soon(daemon);
}
