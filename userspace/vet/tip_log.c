#include "vet/tip_log.h"

#include <sodium.h>

#include "base/concat.h"
#include "base/io.h"
#include "base/timestamp.h"
#include "vet/store.h"

#define HEADER_START "cordon tips 1 "
#define DIGEST_DIGITS 32
#define HEADER_BYTES (sizeof(HEADER_START "open \n") - 1 + DIGEST_DIGITS)
#define LINE_BYTES (COMMIT_ID_DIGITS + 3)

struct digits {
	char text[DIGEST_DIGITS + 1];
};

static struct digits digits_of(struct digest digest)
{
	struct digits digits;

	sodium_bin2hex(digits.text, sizeof(digits.text), digest.bytes, sizeof(digest.bytes));
	return digits;
}

struct digest tip_log_name(const char *common)
{
	_cleanup_free_ char *identity = NULL;
	struct statx st;

	if (statx(AT_FDCWD, common, 0, STATX_INO | STATX_BTIME, &st) == 0 &&
	    (st.stx_mask & STATX_BTIME))
		identity = xasprintf("%llu %lld.%u", st.stx_ino, st.stx_btime.tv_sec,
				     st.stx_btime.tv_nsec);
	return digest_of(identity ?: common, strlen(identity ?: common));
}

static int log_open(const char *home, struct digest name, int flags)
{
	return store_open(home, STORE_HISTORY, digits_of(name).text, flags);
}

static int id_compare(const void *id, const void *tip)
{
	return memcmp(id, ((const struct tip *)tip)->id, COMMIT_ID_DIGITS);
}

/* A tip whose files have all changed from a time on is the session's. */
static bool tips_append(int fd, const struct tips *tips, enum tip_origin origin, uint64_t from)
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
			buf_addf(&new, "%c %s\n", tip->changed >= from ? TIP_SESSION : origin,
				 tip->id);
	/* A line that a crash has cut short is written over. */
	return lseek(fd, (off_t)(HEADER_BYTES + at), SEEK_SET) >= 0 &&
	       io_write_fd(fd, new.at, new.count) == 0;
}

/* Most sessions find the tips as the last one left them, and read only the header. */
static bool header_has(const char *header, const struct tips *tips)
{
	return strstr(header, digits_of(tips->digest).text);
}

static bool header_write(int fd, const struct tips *tips, bool is_open)
{
	_cleanup_free_ char *line = xconcat(HEADER_START, is_open ? "open " : "shut ",
					    digits_of(tips->digest).text, "\n");

	return pwrite(fd, line, HEADER_BYTES, 0) == HEADER_BYTES;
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
	_cleanup_close_ int fd = log_open(home, tip_log_name(common), O_PATH);

	return fd == -ENOENT;
}

int tip_log_open_to_read(const char *home, struct digest name)
{
	return log_open(home, name, O_RDONLY);
}

/* A log that is open has a session that runs, was killed, or has left tips out of sight. */
static bool log_add_found(int fd, const char *header, const struct tips *tips, tip_log_doubt *doubt,
			  const void *context)
{
	struct stat st;

	if (doubt && !*header)
		return tips_append(fd, tips, TIP_FOUNDING, doubt(context, 0) ?: UINT64_MAX);
	if (!doubt || startswith(header, HEADER_START "open") || fstat(fd, &st) < 0 ||
	    doubt(context, timespec_nanoseconds(st.st_mtim)))
		return tips_append(fd, tips, TIP_SESSION, 0);
	return tips_append(fd, tips, TIP_USER, UINT64_MAX);
}

/* The tips are read under the lock, so that no session ends between that and their record. */
void tip_log_open(struct tip_log *log, const char *home, tip_log_doubt *doubt, const void *context)
{
	_cleanup_(tips_clear) struct tips tips = { 0 };
	_cleanup_close_ int fd = -1;
	char header[HEADER_BYTES + 1];

	log->name = tip_log_name(log->common);
	fd = log_open(home, log->name, O_RDWR | O_CREAT);
	if (fd < 0 || !log_begin(fd, header))
		return;
	tips_read(log->git, log->common, NULL, &tips);
	if ((header_has(header, &tips) || log_add_found(fd, header, &tips, doubt, context)) &&
	    header_write(fd, &tips, true) && store_join_sessions(fd))
		log->fd = TAKE_FD(fd);
}

bool tip_log_close(struct tip_log *log, const struct stamper *stamped, struct tips *tips)
{
	_cleanup_close_ int fd = TAKE_FD(log->fd);
	char header[HEADER_BYTES + 1];

	if (fd < 0 || !log_begin(fd, header))
		return false;
	tips_read(log->git, log->common, stamped, tips);
	return (header_has(header, tips) || tips_append(fd, tips, TIP_SESSION, 0)) &&
	       header_write(fd, tips, tips->is_partial || !store_is_last_session(fd)) &&
	       !tips->is_partial;
}

void tip_log_clear(struct tip_log *log)
{
	closep(&log->fd);
	free(TAKE_PTR(log->git));
	free(TAKE_PTR(log->common));
}
