#include "vet/tips.h"

#include <sodium.h>

#include "base/concat.h"
#include "base/io.h"
#include "base/strv.h"

#define MAX_LOOSE_FILES 20000
#define MAX_DEPTH 16
#define PACKED_MAX_BYTES (64U << 20)
#define NSEC_PER_SEC UINT64_C(1000000000)

struct reader {
	struct tips *tips;
	const struct stamper *stamper;
	size_t files;
};

/* What is missing needs no stamp, as its directory has one. */
static void reader_stamp(struct reader *reader, int fd, const char *path, struct buf *out)
{
	struct stamp stamp;

	if (!reader->tips->is_stamped || (fd < 0 && errno == ENOENT))
		return;
	stamp = stamp_of(reader->stamper, fd);
	reader->tips->is_stamped = stamp.changed;
	packed_add_text(out, path);
	packed_add(out, stamp);
}

/* path starts at the git directory. */
static void reader_add_file(struct reader *reader, int directory, const char *name,
			    const char *path)
{
	_cleanup_close_ int fd =
		openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	_cleanup_(buf_clear) struct buf text = { 0 };
	struct stat st;

	reader_stamp(reader, fd, path, &reader->tips->files);
	/* The status comes last, so that it covers a change in the middle of the reading. */
	if (fd < 0 || io_read_fd(fd, PACKED_MAX_BYTES, &text) < 0 || fstat(fd, &st) < 0)
		return;
	for (const char *line = text.at; line && *line; line += strcspn(line, "\n")) {
		struct tip tip = { .changed =
					   st.st_ctim.tv_sec * NSEC_PER_SEC + st.st_ctim.tv_nsec };

		line += *line == '\n';
		if (strspn(line, "0123456789abcdef") != COMMIT_ID_DIGITS ||
		    startswith(line + COMMIT_ID_DIGITS, " refs/tags/"))
			continue;
		memcpy(tip.id, line, COMMIT_ID_DIGITS);
		vec_push(&reader->tips->all, tip);
	}
}

static DIR *reader_open(struct reader *reader, int parent, const char *name, const char *path)
{
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	reader_stamp(reader, fd, path, &reader->tips->directories);
	return fd < 0 ? NULL : fdopendir(fd);
}

/* Tags are left out: they are many, and seldom off a branch. */
static void reader_add_directory(struct reader *reader, int parent, const char *name,
				 const char *path, int depth)
{
	_cleanup_(closedirp) DIR *directory = reader_open(reader, parent, name, path);
	const struct dirent *entry;

	while (directory && reader->files < MAX_LOOSE_FILES && (entry = readdir(directory))) {
		_cleanup_free_ char *below = NULL;

		if (*entry->d_name == '.' || (!depth && streq(entry->d_name, "tags")))
			continue;
		reader->files++;
		below = xconcat(path, "/", entry->d_name);
		if (entry->d_type != DT_REG && depth < MAX_DEPTH)
			reader_add_directory(reader, dirfd(directory), entry->d_name, below,
					     depth + 1);
		if (entry->d_type == DT_REG || entry->d_type == DT_UNKNOWN)
			reader_add_file(reader, dirfd(directory), entry->d_name, below);
	}
}

/* A session in one worktree can write the HEAD of each. */
static void reader_add_worktrees(struct reader *reader, int common)
{
	_cleanup_(closedirp) DIR *directory = reader_open(reader, common, "worktrees", "worktrees");
	const struct dirent *entry;

	while (directory && reader->files < MAX_LOOSE_FILES && (entry = readdir(directory))) {
		_cleanup_free_ char *path = NULL, *head = NULL;
		_cleanup_close_ int fd = -1;

		if (streq(entry->d_name, ".") || streq(entry->d_name, ".."))
			continue;
		reader->files++;
		path = xconcat("worktrees/", entry->d_name);
		head = xconcat(path, "/HEAD");
		fd = openat(common, path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		reader_stamp(reader, fd, path, &reader->tips->directories);
		if (fd >= 0)
			reader_add_file(reader, fd, "HEAD", head);
	}
}

static int tip_compare(const void *left, const void *right)
{
	const struct tip *a = left, *b = right;

	return strcmp(a->id, b->id) ?: (a->changed > b->changed) - (a->changed < b->changed);
}

void tips_read(const char *git, const char *common, const struct stamper *stamped, struct tips *ret)
{
	_cleanup_close_ int shared = open(common, O_PATH | O_DIRECTORY | O_CLOEXEC);
	_cleanup_free_ char *head = xconcat(git, "/HEAD");
	_cleanup_(buf_clear) struct buf ids = { 0 };
	struct reader reader = { ret, .stamper = stamped };
	size_t kept = 0;

	*ret = (struct tips){ .is_stamped = stamped && shared >= 0 };
	vec_reserve(&ret->all, 1);
	reader_add_file(&reader, shared, "HEAD", "HEAD");
	if (!streq(git, common))
		reader_add_file(&reader, AT_FDCWD, head, "HEAD");
	reader_add_directory(&reader, shared, "refs", "refs", 0);
	reader_add_file(&reader, shared, "packed-refs", "packed-refs");
	reader_add_worktrees(&reader, shared);
	qsort(ret->all.at, ret->all.count, sizeof(struct tip), tip_compare);
	vec_foreach(tip, &ret->all) {
		if (kept && streq(tip->id, ret->all.at[kept - 1].id))
			continue;
		buf_add_str(&ids, tip->id);
		ret->all.at[kept++] = *tip;
	}
	ret->all.count = kept;
	ret->digest = digest_of(ids.at, ids.count);
}

void tips_clear(struct tips *tips)
{
	vec_clear(&tips->all);
	buf_clear(&tips->directories);
	buf_clear(&tips->files);
}

bool tips_stamps_hold(const struct stamper *stamper, const char *git, struct packed stamps)
{
	while (packed_size(stamps)) {
		const char *path = packed_take_text(&stamps);
		struct stamp stamp;

		packed_take(&stamps, stamp);
		if (!stamp_equals(stamp, stamp_take(stamper, git, path)))
			return false;
	}
	return true;
}

struct digest digest_of(const void *bytes, size_t length)
{
	struct digest digest;

	crypto_generichash(digest.bytes, sizeof(digest.bytes), bytes, length, NULL, 0);
	return digest;
}
