#include "vet/tip_log.h"

#include <sodium.h>

#include "base/io.h"
#include "base/strv.h"
#include "vet/store.h"

#define HEADER_START "cordon tips 1 "
#define DIGEST_DIGITS 32
#define HEADER_BYTES (sizeof(HEADER_START "open \n") - 1 + DIGEST_DIGITS)
#define LINE_BYTES (COMMIT_ID_DIGITS + 3)
/* Two bytes of the file serve as locks: one for an update, and one that running sessions share. */
#define UPDATE_LOCK 0
#define SESSION_LOCK 1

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
	_cleanup_free_ bool *is_known = xcalloc(tips->count + 1, sizeof(bool));
	size_t at;

	if (lseek(fd, HEADER_BYTES, SEEK_SET) < 0 || io_read_fd(fd, TIP_LOG_MAX_BYTES, &old) < 0)
		return false;
	for (at = 0; at + LINE_BYTES <= old.count; at += LINE_BYTES) {
		const struct tip *tip = tips->count ?
						bsearch(old.at + at + 2, tips->at, tips->count,
							sizeof(*tips->at), id_compare) :
						NULL;

		is_known[tip ? (size_t)(tip - tips->at) : tips->count] = true;
	}
	vec_foreach(tip, tips)
		if (!is_known[tip - tips->at])
			buf_addf(&new, "%c %s\n", tip->is_recent ? TIP_SESSION : origin, tip->id);
	/* A line that a crash has cut short is written over. */
	return lseek(fd, (off_t)(HEADER_BYTES + at), SEEK_SET) >= 0 &&
	       io_write_fd(fd, new.at, new.count) == 0;
}

/* Most sessions find the tips as the last one left them, and read only the header. */
static bool log_update(const struct tip_log *log, const char *header, const struct timespec *since,
		       enum tip_origin origin, bool is_open)
{
	_cleanup_(tips_clear) struct tips tips = { 0 };
	_cleanup_(buf_clear) struct buf ids = { 0 }, line = { 0 };
	char digest[DIGEST_DIGITS + 1];

	refs_read(log->git, log->common, since, &tips);
	vec_foreach(tip, &tips)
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
	return store_lock_byte(fd, F_OFD_SETLKW, F_WRLCK, UPDATE_LOCK) &&
	       pread(fd, header, HEADER_BYTES, 0) >= 0 &&
	       (!*header || startswith(header, HEADER_START));
}

bool tip_log_is_absent(const char *home, const char *common)
{
	_cleanup_close_ int fd = log_open(home, common, O_PATH);

	return fd == -ENOENT;
}

void tip_log_open(const char *home, const char *git, const char *common,
		  const struct timespec *since, bool is_made, struct tip_log *ret)
{
	char header[HEADER_BYTES + 1];
	enum tip_origin origin = TIP_SESSION;

	*ret = (struct tip_log){ log_open(home, common, O_RDWR | O_CREAT), xstrdup(git),
				 xstrdup(common) };
	if (ret->fd < 0 || !log_begin(ret->fd, header)) {
		closep(&ret->fd);
		return;
	}
	/* A log that is open has a session that runs, or one that was killed. */
	if (!is_made && !startswith(header, HEADER_START "open"))
		origin = *header ? TIP_USER : TIP_FOUNDING;
	if (!log_update(ret, header, since, origin, true) ||
	    !store_lock_byte(ret->fd, F_OFD_SETLK, F_RDLCK, SESSION_LOCK) ||
	    !store_lock_byte(ret->fd, F_OFD_SETLK, F_UNLCK, UPDATE_LOCK))
		closep(&ret->fd);
}

void tip_log_close(struct tip_log *log)
{
	char header[HEADER_BYTES + 1];

	if (log->fd >= 0 && log_begin(log->fd, header))
		log_update(log, header, &(struct timespec){ 0 }, TIP_SESSION,
			   !store_lock_byte(log->fd, F_OFD_SETLK, F_WRLCK, SESSION_LOCK));
	closep(&log->fd);
	free(TAKE_PTR(log->git));
	free(TAKE_PTR(log->common));
}
