/* The files of the audit store: their names, appending, rotation and recovery. */
#include "daemon/log/store_internal.h"

#include "base/io.h"

struct file_name {
	char text[sizeof("4294967295.jsonl.-2147483648")];
};

static struct file_name file_name(uid_t uid, int generation)
{
	struct file_name name;

	if (generation)
		snprintf(name.text, sizeof(name.text), "%u.jsonl.%d", uid, generation);
	else
		snprintf(name.text, sizeof(name.text), "%u.jsonl", uid);
	return name;
}

bool log_store_file_owner(const char *name, uid_t *ret)
{
	*ret = strtoul(name, NULL, 10);
	for (int generation = 0; generation < LOG_GENERATIONS; generation++)
		if (streq(name, file_name(*ret, generation).text))
			return true;
	return false;
}

int log_store_file_open(const struct log_store *store, uid_t uid, int generation, int flags)
{
	int fd = openat(store->directory, file_name(uid, generation).text,
			flags | O_NOFOLLOW | O_CLOEXEC, 0600);

	return fd < 0 ? -errno : fd;
}

uint64_t log_store_line_seq(const char *line, size_t length)
{
	size_t label = strlen(LINE_START) + TIMESTAMP_LENGTH, at = label + strlen(LINE_SEQ);
	uint64_t seq = 0;

	if (length <= at || memcmp(line, LINE_START, strlen(LINE_START)) != 0 ||
	    memcmp(line + label, LINE_SEQ, strlen(LINE_SEQ)) != 0)
		return 0;
	for (; at < length && line[at] >= '0' && line[at] <= '9'; at++)
		seq = seq * 10 + (line[at] - '0');
	return seq;
}

/* Renaming stops at the first gap, so a rotation that was interrupted costs no further file. */
static int rotate(const struct log_store *store, uid_t uid)
{
	int gap = 1;

	while (gap < LOG_GENERATIONS - 1 &&
	       faccessat(store->directory, file_name(uid, gap).text, F_OK, 0) == 0)
		gap++;
	for (; gap > 0; gap--)
		if (renameat(store->directory, file_name(uid, gap - 1).text, store->directory,
			     file_name(uid, gap).text) < 0)
			return -errno;
	return 0;
}

static int open_for_append(const struct log_store *store, struct user_log *user, off_t *size)
{
	_cleanup_close_ int fd =
		log_store_file_open(store, user->uid, 0, O_WRONLY | O_APPEND | O_CREAT);

	if (fd < 0)
		return fd;
	*size = lseek(fd, 0, SEEK_END);
	if (*size < 0)
		return -errno;
	if (user->torn_at >= 0 && user->torn_at < *size) {
		if (ftruncate(fd, user->torn_at) < 0)
			return -errno;
		*size = user->torn_at;
	}
	user->torn_at = -1;
	return TAKE_FD(fd);
}

int log_store_file_append(const struct log_store *store, struct user_log *user, const char *line,
			  size_t length)
{
	off_t size = 0;
	_cleanup_close_ int fd = open_for_append(store, user, &size);
	int r;

	if (fd >= 0 && size && size + length > store->rotate_bytes) {
		closep(&fd);
		fd = rotate(store, user->uid) ?: open_for_append(store, user, &size);
	}
	if (fd < 0)
		return fd;

	/* Space is reserved first, so that on a full disk no log shipper sees half a line. */
	if (fallocate(fd, FALLOC_FL_KEEP_SIZE, size, (off_t)length) < 0 &&
	    (errno == ENOSPC || errno == EDQUOT))
		return -errno;
	r = io_write_fd(fd, line, length);
	if (r < 0 && ftruncate(fd, size) < 0)
		user->torn_at = size;
	return r;
}

struct last_record {
	uint64_t seq; /* 0 if there is none */
	off_t start;
	off_t end; /* before its newline, which may be missing */
};

/* Searches bytes that were read from offset. Unless that is 0, their first line may be partial. */
static struct last_record last_record_in(const char *bytes, size_t end, off_t offset)
{
	for (;;) {
		const char *newline = memrchr(bytes, '\n', end);
		size_t start = newline ? newline - bytes + 1 : 0;
		uint64_t seq =
			newline || !offset ? log_store_line_seq(bytes + start, end - start) : 0;
		json_auto_t *record = seq ? json_loadb(bytes + start, end - start, 0, NULL) : NULL;

		if (record)
			return (struct last_record){ seq, offset + (off_t)start,
						     offset + (off_t)end };
		if (!newline)
			return (struct last_record){ 0 };
		end = start - 1;
	}
}

/* Reads ever more of the file's end, until it has a record. That record is added to line. */
static int find_last_record(int fd, off_t size, struct last_record *ret, struct buf *line)
{
	for (off_t window = 4096;; window *= 2) {
		off_t offset = size > window ? size - window : 0;
		_cleanup_(buf_clear) struct buf tail = { 0 };
		int r;

		if (lseek(fd, offset, SEEK_SET) < 0)
			return -errno;
		r = io_read_fd(fd, window, &tail);
		if (r < 0)
			return r;
		*ret = last_record_in(tail.at, tail.count, offset);
		if (ret->seq) {
			buf_add(line, tail.at + (ret->start - offset), ret->end - ret->start);
			buf_add_char(line, '\n');
		}
		if (ret->seq || !offset)
			return 0;
	}
}

static int recover_generation(const struct log_store *store, struct user_log *user, int generation)
{
	_cleanup_close_ int fd =
		log_store_file_open(store, user->uid, generation, generation ? O_RDONLY : O_RDWR);
	_cleanup_(buf_clear) struct buf line = { 0 };
	struct last_record last = { 0 };
	off_t size, keep;
	int r;

	if (fd < 0)
		return fd == -ENOENT ? 0 : fd;
	size = lseek(fd, 0, SEEK_END);
	r = size < 0 ? -errno : find_last_record(fd, size, &last, &line);
	if (r < 0)
		return r;
	user->last_seq = last.seq;
	if (generation)
		return 0;

	keep = last.seq ? last.end + 1 : 0;
	if (keep > size && pwrite(fd, "\n", 1, size) != 1) {
		/* The record lacks only its newline, and there is no room for that. */
		buf_add(&user->backlog, line.at, line.count);
		keep = last.start;
	}
	if (keep < size && ftruncate(fd, keep) < 0)
		user->torn_at = keep;
	return 0;
}

int log_store_file_recover(const struct log_store *store, struct user_log *user)
{
	int r = 0;

	for (int generation = 0; generation < LOG_GENERATIONS && !r && !user->last_seq;
	     generation++)
		r = recover_generation(store, user, generation);
	return r;
}
