#include "cli/undo/review.h"

#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>

#include "base/io.h"
#include "base/path.h"
#include "base/timestamp.h"
#include "cli/common/print.h"
#include "cli/common/processes.h"
#include "config/workspace/workspace.h"
#include "undo/changes/survey.h"
#include "undo/store/store.h"
#include "usage/usage.h"

/* A saver may be in the middle of a large file, or of its last steps. */
#define SAVER_USEC (120 * USEC_PER_SEC)
#define FREEZE_USEC (10 * USEC_PER_SEC)
#define PAUSE_USEC 10000

int review_parse_checkpoint(const char *option, const char *value, uint32_t *ret)
{
	unsigned long number = strtoul(value, NULL, 10);

	if (!*value || value[strspn(value, "0123456789")] || number >= UINT32_MAX)
		return usage_error("--%s takes a number that 'cordon undo --list' shows, not '%s'",
				   option, value);
	*ret = number;
	return 0;
}

/* Links are not followed, because the session may have left them. */
static char *path_make_absolute(const char *here, const char *typed)
{
	_cleanup_free_ char *whole = xasprintf("%s/%s", *typed == '/' ? "" : here, typed);
	struct buf path = { 0 };

	buf_add_str(&path, "");
	for (char *rest = whole, *name; (name = strsep(&rest, "/"));) {
		if (streq(name, "..") && path.count)
			path.at[path.count = strrchr(path.at, '/') - path.at] = '\0';
		else if (*name && !streq(name, ".") && !streq(name, ".."))
			buf_addf(&path, "/%s", name);
	}
	if (!path.count)
		buf_add_char(&path, '/');
	return buf_take(&path);
}

/* A path may also be typed through a link of the user's, such as one to the workspace. */
static void review_add_path(struct review *review, const char *typed)
{
	char *path = path_make_absolute(review->here, typed);

	vec_push(&review->paths, path);
	for (size_t length = strlen(path); length--;) {
		_cleanup_free_ char *start = path[length] == '/' ? xstrndup(path, length) : NULL;
		_cleanup_free_ char *real = start ? realpath(start, NULL) : NULL;

		if (real) {
			strv_take_unique(&review->paths, path_extend(real, path + length));
			break;
		}
	}
}

static char *running_id(const char *session)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(reply_clear) struct reply reply = { 0 };
	const struct session_info *found = NULL;

	if (client_call(&(struct call){ .method = METHOD_PS }, &reply, &ignored) < 0)
		return NULL;
	/* A parent comes before its children, and saves for them. */
	for (size_t i = reply.sessions.count; i--;) {
		const struct session_info *info = &reply.sessions.at[i];

		if (info->uid == getuid() &&
		    (found ? found->parent && streq(info->self.id, found->parent) :
			     streq(info->self.id, session) ||
				     streq(info->self.name ?: "", session)))
			found = info;
	}
	return found ? xstrdup(found->self.id) : NULL;
}

static int review_find_named(struct review *review, const char *session, struct diag *diag)
{
	if (undo_store_open(review->home, session, &review->tree.journal) == 0) {
		review->id = xstrdup(session);
		return 0;
	}
	review->id = running_id(session) ?: undo_store_search(review->home, session, NULL);
	if (review->id)
		return 0;
	diag_set(diag, -ENOENT, "nothing is kept of a session '%s'", session);
	return diag_fix(
		diag, -ENOENT,
		"check the id in 'cordon log'; a session has nothing if it made no change, was "
		"nested, ran with --no-undo or has been pruned");
}

static int review_find_latest(struct review *review, struct diag *diag)
{
	_cleanup_free_ char *workspace = NULL, *earlier = NULL;
	int r = undo_store_find_latest(review->home, review->here, &review->id, &workspace, diag);

	if (r == -ENOENT ||
	    (r == 0 && undo_store_open(review->home, review->id, &review->tree.journal) == 0))
		return r;
	earlier = undo_store_search(review->home, NULL, workspace);
	if (earlier)
		review->hint = xasprintf("the last one here that changed something is --session %s",
					 earlier);
	return r < 0 && earlier ? diag_fix(diag, r, "%s", review->hint) : r;
}

int review_find(struct review *review, const char *session, char **paths, struct diag *diag)
{
	const char *remembered = getenv("PWD");
	int r = workspace_find_home(&review->home, diag);

	if (r == 0 && client_in_session())
		return diag_fix(diag,
				diag_set(diag, -EPERM, "this cannot be done from inside a session"),
				"run the command in another terminal");
	if (r < 0)
		return r;
	review->here =
		getcwd(NULL, 0) ?: xstrdup(remembered && *remembered == '/' ? remembered : "/");
	for (; *paths; paths++) {
		if (!**paths)
			return diag_refuse(diag, "an empty path",
					   "check for an unset shell variable");
		review_add_path(review, *paths);
	}
	return session ? review_find_named(review, session, diag) :
			 review_find_latest(review, diag);
}

static int saver_exchange(int saver, char word)
{
	struct pollfd reply = { saver, .events = POLLIN };

	if (send(saver, &word, 1, MSG_NOSIGNAL) != 1)
		return -errno;
	if (poll(&reply, 1, SAVER_USEC / 1000) != 1)
		return -ETIMEDOUT;
	return read(saver, &word, 1) == 1 ? 0 : -ECONNRESET;
}

/* Returns -ESRCH if the session has ended. */
static int review_freeze(struct review *review, struct diag *diag)
{
	_cleanup_(reply_clear) struct reply reply = { 0 };
	int r = client_call_on(&review->freezer,
			       &(struct call){ METHOD_FREEZE, .session = review->id }, &reply,
			       diag);

	if (r == 0 && processes_await_frozen(reply.cgroup, FREEZE_USEC) < 0)
		r = diag_set(diag, -ETIMEDOUT, "one of its processes does not stop");
	if (r == 0)
		return 0;
	client_stream_close(&review->freezer);
	if (r == -ESRCH)
		return r;
	diag_set(diag, r, "session %s is running, and cannot be frozen: %s", review->id,
		 diag->message);
	return diag_fix(diag, r, "end the session, and run this again");
}

static bool journal_has_saver(const struct undo_journal *journal)
{
	return flock(journal->directory, LOCK_SH | LOCK_NB) < 0 ||
	       flock(journal->directory, LOCK_UN) < 0;
}

static int review_refuse_saverless(struct review *review, struct diag *diag)
{
	_cleanup_free_ char *id = running_id(review->id);

	if (!id)
		return 0;
	diag_set(diag, -EBUSY, "session %s is running, and its saver has gone", review->id);
	return diag_fix(diag, -EBUSY, "end the session, and run this again");
}

/* Has the saver write all that it knows, or else waits until it has ended the journal. */
static int review_meet_saver(struct review *review, bool writes, struct diag *diag)
{
	const struct undo_journal *journal = &review->tree.journal;
	uint64_t deadline = timestamp_monotonic() + SAVER_USEC;

	for (; journal_has_saver(journal); usleep(PAUSE_USEC)) {
		int r = writes && review->freezer.fd < 0 ? review_freeze(review, diag) : 0;

		if (r < 0 && r != -ESRCH)
			return r;
		review->saver = r ?: undo_store_socket(journal->directory, false);
		if (review->saver >= 0 &&
		    saver_exchange(review->saver, writes ? SAVER_PAUSE : SAVER_FLUSH) == 0) {
			review->changes.is_running = true;
			break;
		}
		closep(&review->saver);
		if (timestamp_monotonic() > deadline)
			return diag_fix(diag,
					diag_set(diag, -ETIMEDOUT,
						 "the saver of session %s does not respond",
						 review->id),
					"check that the disk has room, or end the session");
	}
	if (!writes)
		closep(&review->saver);
	return 0;
}

static int review_lock(struct review *review, struct diag *diag)
{
	struct undo_journal *journal = &review->tree.journal;

	if (journal->fd < 0)
		journal->fd = openat(journal->directory, UNDO_JOURNAL, O_RDWR | O_CLOEXEC);
	if (journal->fd < 0 || flock(journal->fd, LOCK_EX | LOCK_NB) == 0)
		return 0;
	return diag_fix(
		diag, diag_set(diag, -EBUSY, "another undo of session %s is under way", review->id),
		"wait until it has ended");
}

int review_read(struct review *review, bool writes, struct diag *diag)
{
	struct undo_journal *journal = &review->tree.journal;
	int r = journal->directory < 0 ? undo_store_open(review->home, review->id, journal) : 0;

	if (r == 0) {
		if ((writes && review_lock(review, diag) < 0) ||
		    review_meet_saver(review, writes, diag) < 0)
			return -ECANCELED;
		r = tree_read(&review->tree, SIZE_MAX);
	}
	if (r == 0 && writes && !review->tree.ended && !review->changes.is_running)
		return review_refuse_saverless(review, diag);
	if (r == 0 || r == -ENOENT)
		return 0;
	if (r == -EPROTO)
		return diag_fix(diag,
				diag_set(diag, r, "a later release of Cordon has kept session %s",
					 review->id),
				"upgrade Cordon");
	return diag_set_errno(diag, r, "cannot read what is kept of session %s", review->id);
}

int review_compare(struct review *review, uint32_t checkpoint, struct diag *diag)
{
	struct undo_tree *tree = &review->tree;
	bool is_running = review->changes.is_running;

	if (checkpoint && !tree_find_checkpoint(tree, checkpoint))
		return diag_fix(diag,
				diag_set(diag, -ENOENT, "session %s has no checkpoint %u",
					 review->id, checkpoint),
				"see 'cordon undo --list'");
	changes_clear(&review->changes);
	review->changes = (struct changes){ tree, checkpoint, .is_running = is_running };
	survey_tree(tree, &review->changes.opener);
	changes_find(&review->changes);
	return 0;
}

/* The saver has to begin its next checkpoint before the session can change anything. */
void review_release(struct review *review)
{
	opener_clear(&review->changes.opener);
	if (review->saver >= 0)
		saver_exchange(review->saver, SAVER_FLUSH);
	closep(&review->saver);
	client_stream_close(&review->freezer);
	review->changes.is_running = false;
}

void review_clear(struct review *review)
{
	review_release(review);
	changes_clear(&review->changes);
	undo_tree_clear(&review->tree);
	strv_clear(&review->paths);
	free(review->home);
	free(review->here);
	free(review->id);
	free(review->hint);
}

bool review_selects(const struct review *review, const char *path)
{
	vec_foreach(chosen, &review->paths)
		if (path_below(path, *chosen))
			return true;
	return !review->paths.count;
}

const char *review_name(const struct review *review, const char *path)
{
	const char *inside = path_below(path, review->tree.session.workspace);

	return !inside ? path : *inside && inside[1] ? inside + 1 : ".";
}

static const char *type_name(mode_t mode)
{
	return S_ISREG(mode) ? "file" :
	       S_ISDIR(mode) ? "directory" :
	       S_ISLNK(mode) ? "link" :
			       "other";
}

json_t *review_describe(const struct review *review, const struct change *change)
{
	return json_pack("{ss so ss ss sb sb}", "session", review->id, "path",
			 json_bytes(review_name(review, change->path)), "change",
			 change_kind_names[change->kind], "type",
			 type_name(change->found_mode ?: change->state.mode), "kept",
			 change->obstacle != OBSTACLE_UNKEPT, "by_others", change->is_others);
}
