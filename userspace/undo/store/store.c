#include "undo/store/store.h"

#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/io.h"
#include "base/path.h"
#include "base/timestamp.h"
#include "base/tree.h"
#include "config/load/store.h"
#include "model/session.h"
#include "undo/store/opener.h"

#define ROOT STORE_STATE "/undo"
/* This has a link for each workspace, to a session's id. The number is the format's version. */
#define LATEST "latest-1"
#define WITHOUT_UNDO " off"
#define WAS_PRUNED " out"
/* With more sessions than this, pruning comes only so often. */
#define FEW_SESSIONS 200
#define PRUNE_USEC (600 * USEC_PER_SEC)
#define PRUNED "pruned"

struct kept_session {
	const char *id;
	uint64_t used; /* when its journal was last written */
	uint64_t bytes;
};

static char *store_entry(const char *home, const char *name)
{
	return xasprintf("%s" ROOT "/%s", streq(home, "/") ? "" : home, name);
}

static bool id_is_valid(const char *id)
{
	return strlen(id) == SESSION_ID_LENGTH && !id[strspn(id, "0123456789abcdef")];
}

static char *latest_path(const char *home, const char *workspace)
{
	_cleanup_free_ char *name =
		xasprintf(LATEST "/%016" PRIx64, undo_hash(workspace, strlen(workspace), 0));

	return store_entry(home, name);
}

static void latest_write(const char *home, const char *workspace, const char *id,
			 const char *remark)
{
	_cleanup_free_ char *path = latest_path(home, workspace), *all = store_entry(home, LATEST);
	_cleanup_free_ char *target = xasprintf("%s%s", id, remark);
	_cleanup_free_ char *draft = xasprintf("%s.%s", path, id);

	if (symlink(target, draft) == 0 ||
	    (io_make_directories(all) == 0 && symlink(target, draft) == 0))
		rename(draft, path);
	else
		/* An earlier session must not pass for the latest. */
		unlink(path);
}

void undo_store_note_latest(const char *home, const char *workspace, const char *id, bool has_undo)
{
	latest_write(home, workspace, id, has_undo ? "" : WITHOUT_UNDO);
}

int undo_store_find_latest(const char *home, const char *path, char **id, char **workspace,
			   struct diag *diag)
{
	_cleanup_free_ char *at = xstrdup(path);
	char target[SESSION_ID_LENGTH + sizeof(WITHOUT_UNDO)] = "";

	for (;;) {
		_cleanup_free_ char *link = latest_path(home, at);
		char *slash = strrchr(at, '/');

		if (readlink(link, target, sizeof(target) - 1) >= SESSION_ID_LENGTH)
			break;
		if (!slash || !at[1])
			return diag_fix(
				diag,
				diag_set(diag, -ENOENT, "no session has run in %s lately", path),
				"run this in the session's workspace, or give --session");
		slash[slash == at] = '\0';
	}
	*id = xstrndup(target, SESSION_ID_LENGTH);
	*workspace = TAKE_PTR(at);
	if (!target[SESSION_ID_LENGTH])
		return 0;
	diag_set(diag, -ENODATA, "the latest session here, %s, %s", *id,
		 streq(target + SESSION_ID_LENGTH, WAS_PRUNED) ? "has been pruned" :
								 "ran without undo");
	return diag_fix(diag, -ENODATA, "for an earlier one, give --session");
}

static void store_list(const char *home, const char *name, struct strv *out)
{
	_cleanup_free_ char *path = store_entry(home, name);
	_cleanup_(closedirp) DIR *directory = opendir(path);
	const struct dirent *entry;

	while (directory && (entry = readdir(directory)))
		if (*name ? *entry->d_name != '.' : id_is_valid(entry->d_name))
			strv_add(out, entry->d_name);
}

char *undo_store_search(const char *home, const char *name, const char *workspace)
{
	_cleanup_(strv_clear) struct strv ids = { 0 };
	const char *best = NULL;
	uint64_t started = 0;

	store_list(home, "", &ids);
	vec_foreach(id, &ids) {
		_cleanup_(undo_tree_clear) struct undo_tree tree = UNDO_TREE_EMPTY;
		const struct undo_session *session = &tree.session;

		if (undo_store_open(home, *id, &tree.journal) < 0 || tree_read(&tree, 1) < 0 ||
		    session->started < started ||
		    !(name ? streq(session->name ?: "", name) :
			     streq(session->workspace, workspace)))
			continue;
		best = *id;
		started = session->started;
	}
	return best ? xstrdup(best) : NULL;
}

int undo_store_open(const char *home, const char *id, struct undo_journal *journal)
{
	_cleanup_free_ char *path = store_entry(home, id);

	if (!id_is_valid(id))
		return -ENOENT;
	journal->directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return journal->directory < 0 ? -errno : 0;
}

int undo_store_create(const char *home, const char *id, struct undo_journal *journal)
{
	_cleanup_free_ char *path = store_entry(home, id);
	int r = 0;

	if (journal->directory < 0)
		r = io_make_directories(path) ?: undo_store_open(home, id, journal);
	if (r == 0 && flock(journal->directory, LOCK_EX) < 0)
		r = -errno;
	return r ?: undo_journal_create(journal);
}

void undo_store_remove(const char *home, const char *id)
{
	_cleanup_free_ char *path = store_entry(home, id), *journal = path_join(path, UNDO_JOURNAL);

	/* Without its journal, what is left of a session can mislead nobody. */
	unlink(journal);
	tree_remove(path);
}

static uint64_t stat_time(const struct stat *st)
{
	return timespec_nanoseconds(st->st_mtim) / 1000;
}

static struct kept_session session_measure(const char *home, const char *id)
{
	_cleanup_free_ char *path = store_entry(home, id);
	_cleanup_(closedirp) DIR *directory = opendir(path);
	struct kept_session session = { .id = id };
	const struct dirent *entry;
	struct stat st;

	while (directory && (entry = readdir(directory))) {
		if (streq(entry->d_name, "..") ||
		    fstatat(dirfd(directory), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) < 0)
			continue;
		session.bytes += st.st_blocks * S_BLKSIZE;
		if (streq(entry->d_name, UNDO_JOURNAL) || (!session.used && S_ISDIR(st.st_mode)))
			session.used = stat_time(&st);
	}
	return session;
}

static int session_compare_use(const void *a, const void *b)
{
	uint64_t first = ((const struct kept_session *)a)->used;
	uint64_t second = ((const struct kept_session *)b)->used;

	return (first > second) - (first < second);
}

/* A session of which nothing is kept would otherwise pass for one that has changed nothing. */
static void latest_note_pruned(const char *home, const char *id)
{
	_cleanup_(undo_tree_clear) struct undo_tree tree = UNDO_TREE_EMPTY;
	char latest[SESSION_ID_LENGTH + 1] = "";
	_cleanup_free_ char *link = NULL;

	if (undo_store_open(home, id, &tree.journal) < 0 || tree_read(&tree, 1) < 0)
		return;
	link = latest_path(home, tree.session.workspace);
	if (readlink(link, latest, SESSION_ID_LENGTH) > 0 && streq(latest, id))
		latest_write(home, tree.session.workspace, id, WAS_PRUNED);
}

static bool session_remove_unused(const char *home, const char *id)
{
	_cleanup_(undo_journal_close) struct undo_journal journal = UNDO_JOURNAL_CLOSED;

	if (undo_store_open(home, id, &journal) < 0 ||
	    flock(journal.directory, LOCK_EX | LOCK_NB) < 0)
		return false;
	journal.fd = openat(journal.directory, UNDO_JOURNAL, O_RDWR | O_CLOEXEC);
	if (journal.fd >= 0 && flock(journal.fd, LOCK_EX | LOCK_NB) < 0)
		return false;
	latest_note_pruned(home, id);
	undo_store_remove(home, id);
	return true;
}

static bool is_older(uint64_t time, uint64_t age)
{
	uint64_t now = timestamp_now();

	return now > time && now - time > age;
}

static bool prune_is_due(const char *home, size_t sessions)
{
	_cleanup_free_ char *stamp = store_entry(home, PRUNED);
	struct stat st;

	if (sessions <= FEW_SESSIONS)
		return true;
	if (stat(stamp, &st) == 0 && !is_older(stat_time(&st), PRUNE_USEC))
		return false;
	io_replace_file(stamp, 0600, "", 0);
	return true;
}

static void latest_prune(const char *home, uint64_t age)
{
	_cleanup_free_ char *all = store_entry(home, LATEST);
	_cleanup_(strv_clear) struct strv links = { 0 };

	store_list(home, LATEST, &links);
	vec_foreach(link, &links) {
		_cleanup_free_ char *path = path_join(all, *link), *kept = NULL;
		char id[SESSION_ID_LENGTH + 1] = "";
		struct stat st;

		if (lstat(path, &st) < 0 || !is_older(stat_time(&st), age) ||
		    readlink(path, id, SESSION_ID_LENGTH) < 0)
			continue;
		kept = store_entry(home, id);
		if (access(kept, F_OK) < 0)
			unlink(path);
	}
}

void undo_store_prune(const char *home, const uint64_t limits[static UNDO_LIMITS])
{
	_cleanup_(strv_clear) struct strv ids = { 0 };
	VEC(struct kept_session) sessions = { 0 };
	uint64_t total = 0;

	store_list(home, "", &ids);
	if (!ids.count || !prune_is_due(home, ids.count))
		return;
	vec_foreach(id, &ids) {
		vec_push(&sessions, session_measure(home, *id));
		/* One that cannot stay in any case must not take the older ones along. */
		if (vec_last(&sessions).bytes > limits[UNDO_MAX_TOTAL])
			vec_last(&sessions).used = 0;
		total += vec_last(&sessions).bytes;
	}
	if (sessions.at)
		qsort(sessions.at, sessions.count, sizeof(*sessions.at), session_compare_use);
	vec_foreach(session, &sessions)
		if ((total > limits[UNDO_MAX_TOTAL] ||
		     is_older(session->used, limits[UNDO_MAX_AGE])) &&
		    session_remove_unused(home, session->id))
			total -= session->bytes;
	vec_clear(&sessions);
	latest_prune(home, limits[UNDO_MAX_AGE]);
}

/* The way through /proc keeps the address short, however long the home's path is. */
int undo_store_socket(int directory, bool listens)
{
	_cleanup_close_ int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const struct sockaddr *generic = (const void *)&address;

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/" SAVER_SOCKET,
		 directory);
	if (fd < 0 ||
	    (listens ? bind(fd, generic, sizeof(address)) < 0 || listen(fd, SOMAXCONN) < 0 :
		       connect(fd, generic, sizeof(address)) < 0))
		return -errno;
	return TAKE_FD(fd);
}
