#include "vet/tip_log.h"

#include <sodium.h>

#include "base/io.h"
#include "base/timestamp.h"
#include "vet/store.h"

#define HEADER_START "cordon tips 1 "
#define DIGEST_DIGITS 32
#define HEADER_BYTES (sizeof(HEADER_START "open \n") - 1 + DIGEST_DIGITS)
#define LINE_BYTES (COMMIT_ID_DIGITS + 3)
#define MAX_LOOSE_FILES 20000
#define MAX_DEPTH 16
#define PACKED_MAX_BYTES (64U << 20)

/* A commit that a branch or HEAD points at. */
struct tip {
	char id[COMMIT_ID_DIGITS + 1];
	bool is_recent; /* every file that names it has changed since the session began */
};

struct tips {
	VEC(struct tip) all;
	const struct timespec *since; /* zero makes no tip recent */
	size_t files;
};

static void tips_add_file(struct tips *tips, int directory, const char *name)
{
	_cleanup_close_ int fd =
		openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	_cleanup_(buf_clear) struct buf text = { 0 };
	struct stat st;

	/* The status comes last, so that it covers a change in the middle of the reading. */
	if (fd < 0 || io_read_fd(fd, PACKED_MAX_BYTES, &text) < 0 || fstat(fd, &st) < 0)
		return;
	for (const char *line = text.at; line && *line; line += strcspn(line, "\n")) {
		struct tip tip = { .is_recent = tips->since->tv_sec &&
						!timespec_is_before(&st.st_ctim, tips->since) };

		line += *line == '\n';
		if (strspn(line, "0123456789abcdef") != COMMIT_ID_DIGITS ||
		    startswith(line + COMMIT_ID_DIGITS, " refs/tags/"))
			continue;
		memcpy(tip.id, line, COMMIT_ID_DIGITS);
		vec_push(&tips->all, tip);
	}
}

static void tips_add_directory(struct tips *tips, int parent, const char *name, int depth)
{
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	_cleanup_(closedirp) DIR *directory = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;

	while (directory && tips->files < MAX_LOOSE_FILES && (entry = readdir(directory))) {
		if (*entry->d_name == '.' || (!depth && streq(entry->d_name, "tags")))
			continue;
		tips->files++;
		if (entry->d_type != DT_REG && depth < MAX_DEPTH)
			tips_add_directory(tips, fd, entry->d_name, depth + 1);
		if (entry->d_type == DT_REG || entry->d_type == DT_UNKNOWN)
			tips_add_file(tips, fd, entry->d_name);
	}
}

static int tip_compare(const void *left, const void *right)
{
	const struct tip *a = left, *b = right;

	return strcmp(a->id, b->id) ?: a->is_recent - b->is_recent;
}

/* Gives each tip once, sorted by id. Tags are left out: they are many, and seldom off a branch. */
static void tips_read(struct tips *tips, const struct tip_log *log)
{
	_cleanup_close_ int shared = open(log->common, O_PATH | O_DIRECTORY | O_CLOEXEC);
	_cleanup_free_ char *head = xasprintf("%s/HEAD", log->git);
	size_t kept = 0;

	vec_reserve(&tips->all, 1);
	tips_add_file(tips, AT_FDCWD, head);
	tips_add_directory(tips, shared, "refs", 0);
	tips_add_file(tips, shared, "packed-refs");
	qsort(tips->all.at, tips->all.count, sizeof(struct tip), tip_compare);
	vec_foreach(tip, &tips->all)
		if (!kept || !streq(tip->id, tips->all.at[kept - 1].id))
			tips->all.at[kept++] = *tip;
	tips->all.count = kept;
}

static void tips_clear(struct tips *tips)
{
	vec_clear(&tips->all);
}

static void digest_of(const void *bytes, size_t length, char ret[DIGEST_DIGITS + 1])
{
	unsigned char digest[DIGEST_DIGITS / 2];

	crypto_generichash(digest, sizeof(digest), bytes, length, NULL, 0);
	sodium_bin2hex(ret, DIGEST_DIGITS + 1, digest, sizeof(digest));
}

/* A log follows its repository through a rename, where the filesystem tells when that was made. */
static int log_open(const char *home, const char *common, int flags)
{
	_cleanup_free_ char *identity = NULL;
	char name[DIGEST_DIGITS + 1];
	struct statx st;

	if (statx(AT_FDCWD, common, 0, STATX_INO | STATX_BTIME, &st) == 0 &&
	    (st.stx_mask & STATX_BTIME))
		identity = xasprintf("%llu %lld.%u", st.stx_ino, st.stx_btime.tv_sec,
				     st.stx_btime.tv_nsec);
	digest_of(identity ?: common, strlen(identity ?: common), name);
	return store_open(home, STORE_HISTORY, name, flags);
}

static int id_compare(const void *id, const void *tip)
{
	return memcmp(id, ((const struct tip *)tip)->id, COMMIT_ID_DIGITS);
}

static bool tips_append(int fd, const struct tips *tips, enum tip_origin origin)
{
	_cleanup_(buf_clear) struct buf old = { 0 }, new = { 0 };
	_cleanup_free_ bool *is_known = xcalloc(tips->all.count + 1, sizeof(bool));
	size_t at;

	if (lseek(fd, HEADER_BYTES, SEEK_SET) < 0 || io_read_fd(fd, TIP_LOG_MAX_BYTES, &old) < 0)
		return false;
	for (at = 0; at + LINE_BYTES <= old.count; at += LINE_BYTES) {
		const struct tip *tip = bsearch(old.at + at + 2, tips->all.at, tips->all.count,
						sizeof(*tip), id_compare);

		if (tip)
			is_known[tip - tips->all.at] = true;
	}
	vec_foreach(tip, &tips->all)
		if (!is_known[tip - tips->all.at])
			buf_addf(&new, "%c %s\n", tip->is_recent ? TIP_SESSION : origin, tip->id);
	/* A line that a crash has cut short is written over. */
	return lseek(fd, (off_t)(HEADER_BYTES + at), SEEK_SET) >= 0 &&
	       io_write_fd(fd, new.at, new.count) == 0;
}

/* Most sessions find the tips as the last one left them, and read only the header. */
static bool log_update(const struct tip_log *log, const char *header, const struct timespec *since,
		       enum tip_origin origin, bool is_open)
{
	_cleanup_(tips_clear) struct tips tips = { .since = since };
	_cleanup_(buf_clear) struct buf ids = { 0 }, line = { 0 };
	char digest[DIGEST_DIGITS + 1];

	tips_read(&tips, log);
	vec_foreach(tip, &tips.all)
		buf_add_str(&ids, tip->id);
	digest_of(ids.at, ids.count, digest);
	if (!strstr(header, digest) && !tips_append(log->fd, &tips, origin))
		return false;
	buf_addf(&line, HEADER_START "%s %s\n", is_open ? "open" : "shut", digest);
	return pwrite(log->fd, line.at, line.count, 0) == (ssize_t)line.count;
}

/* Takes the lock for an update. The header is empty in a new log. */
static bool log_begin(int fd, char header[HEADER_BYTES + 1])
{
	memset(header, 0, HEADER_BYTES + 1);
	return store_begin_update(fd) && pread(fd, header, HEADER_BYTES, 0) >= 0 &&
	       (!*header || startswith(header, HEADER_START));
}

bool tip_log_is_absent(const char *home, const char *common)
{
	_cleanup_close_ int fd = log_open(home, common, O_PATH);

	return fd == -ENOENT;
}

struct tip_log tip_log_open(const char *home, const char *git, const char *common,
			    const struct timespec *since, bool is_made)
{
	char header[HEADER_BYTES + 1];
	enum tip_origin origin = TIP_SESSION;
	struct tip_log log = { log_open(home, common, O_RDWR | O_CREAT), xstrdup(git),
			       xstrdup(common) };
	bool has_begun = log.fd >= 0 && log_begin(log.fd, header);

	/* A log that is open has a session that runs, or one that was killed. */
	if (has_begun && !is_made && !startswith(header, HEADER_START "open"))
		origin = *header ? TIP_USER : TIP_FOUNDING;
	if (!has_begun || !log_update(&log, header, since, origin, true) ||
	    !store_join_sessions(log.fd))
		closep(&log.fd);
	return log;
}

void tip_log_close(struct tip_log *log)
{
	char header[HEADER_BYTES + 1];

	if (log->fd >= 0 && log_begin(log->fd, header))
		log_update(log, header, &(struct timespec){ 0 }, TIP_SESSION,
			   !store_is_last_session(log->fd));
	closep(&log->fd);
	free(TAKE_PTR(log->git));
	free(TAKE_PTR(log->common));
}
