#include "daemon/log/store_internal.h"

#include "base/io.h"
#include "daemon/log/record_line.h"

/* This limit is for each user. Refusals get half, so that a flood leaves room for other events. */
#define BACKLOG_BYTES (2U << 20)
#define LOST_MAX_SESSIONS 4096

/*
 * Queries serve the backlog, which dies with the daemon. This file keeps those numbers from being
 * used again. It is overwritten in place, which most filesystems allow when they are full.
 */
#define SEQ_FILE "seq"

static void save_seq(const struct log_store *store)
{
	_cleanup_close_ int fd = openat(store->directory, SEQ_FILE,
					O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd >= 0)
		dprintf(fd, "%020" PRIu64 "\n", store->seq);
}

static uint64_t saved_seq(const struct log_store *store)
{
	_cleanup_(buf_clear) struct buf text = { 0 };

	if (io_read_file(store->directory, SEQ_FILE, 64, &text) < 0)
		return 0;
	return strtoull(text.at, NULL, 10);
}

static struct user_log *user_for(struct log_store *store, uid_t uid)
{
	vec_foreach(user, &store->users)
		if (user->uid == uid)
			return user;
	vec_push(&store->users,
		 (struct user_log){ .uid = uid, .lost = json_object(), .torn_at = -1 });
	return &store->users.at[store->users.count - 1];
}

/* Returns a copy of the record, with the time and the next seq. */
static json_t *stamp_record(struct log_store *store, json_t *record)
{
	json_t *stamped =
		json_pack("{s:i, s:s, s:I}", "v", 1, "time", timestamp_format(timestamp_now()).text,
			  "seq", (json_int_t)++store->seq);

	json_object_update_missing(stamped, record);
	return stamped;
}

/* Stores the record that was stamped last. Returns false if even the backlog has no room. */
static bool store_record(struct log_store *store, struct user_log *user, json_t *stamped,
			 size_t room)
{
	_cleanup_free_ char *line = record_line(stamped, LOG_MAX_LINE);
	size_t length = strlen(line);

	if (user->backlog.count || log_store_file_append(store, user, line, length) < 0) {
		save_seq(store);
		if (user->backlog.count + length > room)
			return false;
		buf_add(&user->backlog, line, length);
	}
	user->last_seq = store->seq;
	return true;
}

static void count_lost(struct user_log *user, const char *session, json_t *record)
{
	json_int_t count = json_integer_value(json_object_get(record, "count")) ?: 1;
	json_t *name = json_object_get(record, "name"), *lost;

	if (!json_object_get(user->lost, session) &&
	    json_object_size(user->lost) >= LOST_MAX_SESSIONS) {
		session = "";
		name = NULL;
	}
	lost = json_object_get(user->lost, session);
	if (!lost) {
		lost = json_pack("{s:s, s:s, s:I, s:O*, s:s}", "event", "lost", "session", session,
				 "uid", (json_int_t)user->uid, "name", name, "reason", "log-full");
		json_object_set_new(user->lost, session, lost);
	}
	count += json_integer_value(json_object_get(lost, "count"));
	json_object_set_new(lost, "count", json_integer(count));
}

static void store_lost(struct log_store *store, struct user_log *user, const char *session)
{
	json_t *lost = json_object_get(user->lost, session);
	json_auto_t *stamped = lost ? stamp_record(store, lost) : NULL;

	if (stamped && store_record(store, user, stamped, BACKLOG_BYTES))
		json_object_del(user->lost, session);
}

static void write_backlog(struct log_store *store, struct user_log *user)
{
	size_t done = 0;

	while (done < user->backlog.count) {
		const char *line = user->backlog.at + done;
		size_t length = strcspn(line, "\n") + 1;

		if (log_store_file_append(store, user, line, length) < 0)
			break;
		done += length;
	}
	if (done)
		buf_consume(&user->backlog, done);

	while (!user->backlog.count && json_object_size(user->lost))
		store_lost(store, user, json_object_iter_key(json_object_iter(user->lost)));
}

static int open_directory(const char *path, struct diag *diag)
{
	_cleanup_close_ int fd = -1;
	struct stat status;

	if (mkdir(path, 0700) < 0 && errno != EEXIST)
		return diag_set_errno(diag, -errno, "cannot create the log directory %s", path);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &status) < 0)
		return diag_set_errno(diag, -errno, "cannot open the log directory %s", path);
	if (status.st_uid != geteuid()) {
		diag_set(diag, -EPERM, "the log directory %s belongs to uid %u", path,
			 status.st_uid);
		return diag_fix(diag, -EPERM, "move it away, and cordond makes a new one");
	}
	if ((status.st_mode & 0777) != 0700 && fchmod(fd, 0700) < 0)
		return diag_set_errno(diag, -errno, "cannot make the log directory %s private",
				      path);
	return TAKE_FD(fd);
}

/* Someone may remove the directory while the daemon runs. */
static void follow_directory(struct log_store *store)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	struct stat status;
	int fd;

	if (fstat(store->directory, &status) < 0 || status.st_nlink)
		return;
	fd = open_directory(store->path, &ignored);
	if (fd < 0)
		return;
	close(store->directory);
	store->directory = fd;
	save_seq(store);
	vec_foreach(user, &store->users) {
		json_auto_t *lost = json_pack("{s:s, s:s, s:I, s:I, s:s}", "event", "lost",
					      "session", "", "uid", (json_int_t)user->uid, "count",
					      user->refusals, "reason", "log-removed");
		json_auto_t *stamped = stamp_record(store, lost);

		store_record(store, user, stamped, BACKLOG_BYTES);
	}
}

json_t *log_store_append(struct log_store *store, uid_t uid, json_t *record)
{
	const char *session = json_member_text(record, "session") ?: "";
	const char *event = json_member_text(record, "event") ?: "";
	bool counted = streq(event, "access") || streq(event, "lost");
	struct user_log *user = user_for(store, uid);
	json_t *stamped;

	follow_directory(store);
	write_backlog(store, user);
	/* Whoever reads a session's records up to its end learns what is missing from them. */
	if (streq(event, "session-end"))
		store_lost(store, user, session);

	stamped = stamp_record(store, record);
	if (!store_record(store, user, stamped, BACKLOG_BYTES / (counted ? 2 : 1)) && counted)
		count_lost(user, session, record);
	if (counted && !json_object_get(record, "would"))
		user->refusals += json_integer_value(json_object_get(record, "count"));
	return stamped;
}

uint64_t log_store_next_seq(const struct log_store *store)
{
	return store->seq + 1;
}

bool log_store_retry(struct log_store *store)
{
	follow_directory(store);
	vec_foreach(user, &store->users)
		write_backlog(store, user);
	return !log_store_healthy(store);
}

bool log_store_healthy(const struct log_store *store)
{
	vec_foreach(user, &store->users)
		if (user->backlog.count || json_object_size(user->lost))
			return false;
	return true;
}

static int recover_users(struct log_store *store, const char *path, struct diag *diag)
{
	_cleanup_(closedirp) DIR *listing = opendir(path);
	const struct dirent *entry;
	uid_t uid;

	if (!listing)
		return diag_set_errno(diag, -errno, "cannot list the log directory %s", path);
	while ((entry = readdir(listing)))
		if (log_store_file_owner(entry->d_name, &uid))
			user_for(store, uid);

	vec_foreach(user, &store->users) {
		int r = log_store_file_recover(store, user);

		if (r < 0) {
			diag_set_errno(diag, r, "cannot continue the log %s/%u.jsonl", path,
				       user->uid);
			return diag_fix(diag, r, "move that file and its rotated copies away");
		}
		store->seq = MAX(store->seq, user->last_seq);
	}
	return 0;
}

int log_store_open(const char *directory, size_t rotate_bytes, struct log_store **ret,
		   struct diag *diag)
{
	_cleanup_(log_store_freep) struct log_store *store = xcalloc(1, sizeof(*store));
	int r;

	store->path = xstrdup(directory);
	store->rotate_bytes = rotate_bytes;
	store->directory = open_directory(directory, diag);
	if (store->directory < 0)
		return store->directory;
	store->seq = saved_seq(store);
	r = recover_users(store, directory, diag);
	if (r < 0)
		return r;

	/* SEQ_FILE gets its block now, while the disk still has room. */
	save_seq(store);
	*ret = TAKE_PTR(store);
	return 0;
}

void log_store_free(struct log_store *store)
{
	if (!store)
		return;
	vec_foreach(user, &store->users) {
		write_backlog(store, user);
		buf_clear(&user->backlog);
		json_decref(user->lost);
	}
	vec_clear(&store->users);
	closep(&store->directory);
	free(store->path);
	free(store);
}
