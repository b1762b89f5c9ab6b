#include "daemon/managed/files.h"

#include <libgen.h>
#include <sodium.h>

#include "base/io.h"
#include "base/timestamp.h"

/* An editor may take a file away, or keep a new one open, for a moment as it saves it. */
#define SAVING_USEC USEC_PER_SEC
#define RETRY_USEC (USEC_PER_SEC / 4)
/* No event announces a change behind a link, or that a failed worker may succeed now. */
#define POLL_USEC (2 * USEC_PER_SEC)
#define MAX_RETRIES 5
#define NAME_EVENTS \
	(IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO | IN_CLOSE_WRITE | IN_ATTRIB)

static void on_timer(void *files)
{
	managed_files_refresh(files);
}

static void refresh_within(struct managed_files *files, uint64_t span)
{
	timer_within(&files->timer, span, on_timer, files);
}

static int text_refuse(struct diag *diag, int error, const char *message, const char *fix)
{
	return diag_fix(diag, diag_set(diag, error, "%s", message), "%s", fix);
}

/* Fails with -ENOENT only if there is no such name, and with -EAGAIN while a writer has it open. */
static int text_read(const char *path, struct buf *text, mode_t *mode, struct diag *diag)
{
	_cleanup_close_ int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	int r = fd < 0 ? -errno : 0;
	struct stat st;

	if ((r == -ENOENT || r == -ENOTDIR) && lstat(path, &st) < 0)
		return -ENOENT;
	if (r < 0 || fstat(fd, &st) < 0)
		return diag_fix(diag, diag_set(diag, -EIO, "cannot read it: %s", strerror(-r)),
				"make it a regular file, or a link to one");
	if (!S_ISREG(st.st_mode) || st.st_uid || (st.st_mode & (S_IWGRP | S_IWOTH)))
		return text_refuse(diag, -EPERM,
				   "it is not a regular file that root alone can write",
				   "give it to root, with mode 644");
	/* Half a file may be valid, and lack its denies. SIGURG is ignored by default. */
	if (fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) < 0 &&
	    errno == EAGAIN)
		return text_refuse(diag, -EAGAIN, "a program is still writing it", "let it finish");

	*mode = st.st_mode & S_IROTH ? 0644 : 0600;
	buf_add_str(text, "");
	r = io_read_fd(fd, MANAGED_MAX_BYTES, text);
	if (r < 0)
		return diag_fix(diag, diag_set(diag, -EIO, "cannot read it: %s", strerror(-r)),
				"keep it within %u MiB", MANAGED_MAX_BYTES >> 20);
	if (strlen(text->at) != text->count)
		return text_refuse(diag, -EINVAL, "it has a NUL byte", "save it as UTF-8");
	return 0;
}

static void files_changed(struct managed_files *files)
{
	unsigned char hash[MANAGED_DIGEST_LENGTH / 2];
	crypto_generichash_state state;
	bool any = false;

	crypto_generichash_init(&state, NULL, 0, sizeof(hash));
	for (size_t i = 0; i < MANAGED_FILES; i++) {
		const char *text = files->at[i].good ?: "";

		any |= files->at[i].good != NULL;
		crypto_generichash_update(&state, (const void *)text, strlen(text) + 1);
	}
	crypto_generichash_final(&state, hash, sizeof(hash));
	sodium_bin2hex(files->digest, sizeof(files->digest), hash, any ? sizeof(hash) : 0);
	loop_advance_soon();
}

static char *error_text(const struct managed_file *file)
{
	const struct diag *error = &file->error;
	_cleanup_free_ char *place = xasprintf(":%u:%u", error->line, error->column);

	return xasprintf("%s%s: %s%s%s", managed_paths[file->index].path, error->line ? place : "",
			 error->message, error->fix ? "; " : "", error->fix ?: "");
}

struct job *managed_files_resolve(const struct managed_files *files, struct managed_job job,
				  struct job_order order)
{
	for (size_t i = 0; i < MANAGED_FILES; i++)
		job.texts[i] = files->at[i].good;
	order.command = "resolve";
	order.input = job_input(managed_job_line(&job));
	return job_start(files->sessions->workers, order);
}

struct managed_status managed_file_status(const struct managed_file *file)
{
	const struct bundle_id *bundle = &file->facts.bundle;

	return (struct managed_status){
		.file = xstrdup(managed_paths[file->index].path),
		.in_force = file->good,
		.monitor = file->facts.require.monitor,
		.bundle = { bundle->name ? xstrdup(bundle->name) : NULL, bundle->serial,
			    bundle->expires },
		.error = file->error.message ? error_text(file) : NULL,
	};
}

static void file_announce(const struct managed_file *file)
{
	_cleanup_(record_clear) struct record record = { .event = RECORD_MANAGED,
							 .managed = managed_file_status(file) };

	session_record(&file->files->sessions->outside, &record);
	files_changed(file->files);
}

static void on_checked(void *context, int error, struct buf *output, struct diag *diag);

static void file_check(struct managed_file *file, const char *text, bool copy)
{
	struct job_order order = {
		.queue.lane = LANE_MANAGED, .command = "check", .done = on_checked, file
	};
	struct managed_job job = { 0 };

	free(file->checked);
	file->checked = job.texts[file->index] = xstrdup(text);
	file->checks_copy = copy;
	order.input = job_input(managed_job_line(&job));
	file->check = job_start(file->files->sessions->workers, order);
}

static void file_stop_check(struct managed_file *file)
{
	if (file->check)
		job_cancel(TAKE_PTR(file->check));
}

/* Takes the cause over. A daemon that has just started turns to the copy that the last one kept. */
static void file_fail(struct managed_file *file, struct diag *cause)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(buf_clear) struct buf copy = { 0 };
	_cleanup_free_ char *text = NULL;

	diag_clear(&file->error);
	file->error = *cause;
	*cause = (struct diag){ 0 };
	text = error_text(file);
	loop_warn(0, "%s", text);
	if (!file->good &&
	    text_read(managed_paths[file->index].last_good, &copy, &file->mode, &ignored) == 0 &&
	    copy.count)
		file_check(file, copy.at, true);
	else
		file_announce(file);
}

static void file_take(struct managed_file *file, struct managed_facts *facts)
{
	const char *copy = managed_paths[file->index].last_good;
	int r;

	free(file->good);
	managed_facts_clear(&file->facts);
	file->good = TAKE_PTR(file->checked);
	file->facts = *facts;
	*facts = (struct managed_facts){ 0 };
	if (!file->checks_copy) {
		file->retries = 0;
		diag_clear(&file->error);
		mkdir(MANAGED_STATE_DIRECTORY, 0755);
		r = io_replace_file(copy, file->mode, file->good, strlen(file->good));
		if (r < 0)
			loop_warn(r, "cannot keep a copy in %s", copy);
	}
	file_announce(file);
}

static void on_checked(void *context, int error, struct buf *output, struct diag *diag)
{
	_cleanup_(managed_facts_clear) struct managed_facts facts = { 0 };
	json_auto_t *json = error ? NULL : json_loadb(output->at, output->count, 0, NULL);
	struct managed_file *file = context;

	file->check = NULL;
	if (codec_decode(&managed_facts_codec, json, &facts) == 0) {
		file_take(file, &facts);
		return;
	}
	if (error != -EINVAL && error != -E2BIG && error != -ETIMEDOUT) {
		free(TAKE_PTR(file->seen));
		if (file->retries++ < MAX_RETRIES)
			refresh_within(file->files, POLL_USEC);
	}
	if (!error)
		diag_set(diag, -EPROTO, "cordon-worker's result is malformed");
	if (file->checks_copy)
		file_announce(file);
	else
		file_fail(file, diag);
}

/* Whether an editor has had enough time to finish saving. Launches wait meanwhile. */
static bool file_has_waited(struct managed_file *file)
{
	file->saving_since = file->saving_since ?: timestamp_boot();
	if (timestamp_boot() - file->saving_since >= SAVING_USEC)
		return true;
	refresh_within(file->files, RETRY_USEC);
	return false;
}

static void file_note_absence(struct managed_file *file)
{
	if ((!file->good && !file->error.message && !file->check && !file->saving_since) ||
	    !file_has_waited(file))
		return;
	file_stop_check(file);
	free(TAKE_PTR(file->seen));
	free(TAKE_PTR(file->good));
	managed_facts_clear(&file->facts);
	diag_clear(&file->error);
	file->saving_since = 0;
	unlink(managed_paths[file->index].last_good);
	file_announce(file);
}

static void file_refresh(struct managed_file *file)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_(buf_clear) struct buf text = { 0 };
	int r = text_read(managed_paths[file->index].path, &text, &file->mode, &diag);
	struct stat st;

	if (lstat(managed_paths[file->index].path, &st) == 0 && S_ISLNK(st.st_mode))
		refresh_within(file->files, POLL_USEC);
	if (r == -ENOENT) {
		file_note_absence(file);
		return;
	}
	if (r == -EAGAIN && !file->good && !file->error.message && !file_has_waited(file))
		return;
	if (file->saving_since)
		loop_advance_soon();
	file->saving_since = 0;
	if (r == -EAGAIN)
		refresh_within(file->files, RETRY_USEC);
	if (r == -EAGAIN ? file->good || file->check || file->error.message :
	    r < 0	 ? !file->seen && streq(file->error.message ?: "", diag.message) :
			   file->seen && streq(file->seen, text.at))
		return;

	file_stop_check(file);
	free(TAKE_PTR(file->seen));
	if (r < 0) {
		file_fail(file, &diag);
		return;
	}
	file->seen = buf_take(&text);
	file_check(file, file->seen, false);
}

void managed_files_refresh(struct managed_files *files)
{
	for (size_t i = 0; i < MANAGED_FILES; i++)
		file_refresh(&files->at[i]);
}

static void file_watch(struct managed_file *file);

static int on_change(sd_event_source *source, const struct inotify_event *event, void *context)
{
	struct managed_file *file = context;

	if (event->len && !strstr(managed_paths[file->index].path, event->name))
		return 0;
	file_watch(file);
	file_refresh(file);
	return 0;
}

/* Watches the file, which may be a link, its directory, and that directory's parent. */
static void file_watch(struct managed_file *file)
{
	_cleanup_free_ char *path = xstrdup(managed_paths[file->index].path);

	for (size_t i = 0; i < ARRAY_SIZE(file->watches); i++) {
		sd_event_source *old = TAKE_PTR(file->watches[i]);
		int r = sd_event_add_inotify(loop_get(), &file->watches[i], path,
					     NAME_EVENTS | IN_DELETE_SELF | IN_MOVE_SELF, on_change,
					     file);

		if (r < 0 && r != -ENOENT && r != -ENOTDIR)
			loop_warn(r, "cannot watch %s, so only a launch notices a change", path);
		sd_event_source_disable_unref(old);
		dirname(path);
	}
}

void managed_files_start(struct managed_files *files)
{
	for (size_t i = 0; i < MANAGED_FILES; i++) {
		struct managed_file *file = &files->at[i];

		*file = (struct managed_file){ .files = files, .index = i };
		file_watch(file);
		file_refresh(file);
		if (!file->check && !file->error.message)
			unlink(managed_paths[i].last_good);
	}
}

bool managed_files_are_settled(const struct managed_files *files)
{
	for (size_t i = 0; i < MANAGED_FILES; i++)
		if (files->at[i].check || files->at[i].saving_since)
			return false;
	return true;
}

int managed_files_check(const struct managed_files *files, struct diag *diag)
{
	for (size_t i = 0; i < MANAGED_FILES; i++) {
		const struct managed_file *file = &files->at[i];
		_cleanup_free_ char *cause = managed_file_is_broken(file) ? error_text(file) : NULL;

		if (cause) {
			diag_set(diag, -EINVAL, "the managed policy is invalid: %s", cause);
			return diag_fix(diag, -EINVAL, "ask the administrator to correct it");
		}
	}
	return 0;
}
