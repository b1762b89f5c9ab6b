#include "vet/tips.h"

#include <sodium.h>

#include "base/concat.h"
#include "base/directory.h"
#include "base/io.h"
#include "base/strv.h"
#include "base/timestamp.h"

#define MAX_LOOSE_FILES 20000
#define MAX_DEPTH 16
#define PACKED_MAX_BYTES (64U << 20)

struct reader {
	struct tips *tips;
	const struct stamper *stamper;
	size_t files;
};

/* path starts at the git directory. What is missing needs no stamp, as its directory has one. */
static int reader_open(struct reader *reader, int parent, const char *name, const char *path,
		       int flags)
{
	int fd = openat(parent, name, flags | O_NOFOLLOW | O_CLOEXEC);
	struct tips *tips = reader->tips;
	struct buf *out = flags & O_DIRECTORY ? &tips->directories : &tips->files;
	struct stamp stamp;

	tips->is_partial |= fd < 0 && errno != ENOENT;
	if (fd < 0 || !tips->is_stamped)
		return fd;
	stamp = stamp_of(reader->stamper, fd);
	tips->is_stamped = stamp.changed;
	packed_add_text(out, path);
	packed_add(out, stamp);
	return fd;
}

static DIR *reader_list(struct reader *reader, int parent, const char *name, const char *path)
{
	int fd = reader_open(reader, parent, name, path, O_RDONLY | O_DIRECTORY);

	return fd < 0 ? NULL : fdopendir(fd);
}

/* Returns NULL at the end of the directory, and once there have been too many entries. */
static const struct dirent *reader_next(struct reader *reader, DIR *directory)
{
	const struct dirent *entry;

	do
		entry = directory ? readdir(directory) : NULL;
	while (entry && (streq(entry->d_name, ".") || streq(entry->d_name, "..")));
	if (!entry || reader->files++ < MAX_LOOSE_FILES)
		return entry;
	reader->tips->is_partial = true;
	return NULL;
}

static void reader_add_file(struct reader *reader, int directory, const char *name,
			    const char *path)
{
	_cleanup_close_ int fd =
		reader_open(reader, directory, name, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
	_cleanup_(buf_clear) struct buf text = { 0 };
	bool has_names = streq(path, "packed-refs");
	struct stat st;

	if (fd < 0)
		return;
	/* The status comes last, so that it covers a change in the middle of the reading. */
	if (io_read_fd(fd, PACKED_MAX_BYTES, &text) < 0 || fstat(fd, &st) < 0 ||
	    strlen(text.at ?: "") != text.count) {
		reader->tips->is_partial = true;
		return;
	}
	for (const char *line = text.at; line && *line; line += strcspn(line, "\n")) {
		struct tip tip = { .changed = timespec_nanoseconds(st.st_ctim) };

		line += *line == '\n';
		if (strspn(line, "0123456789abcdefABCDEF") != COMMIT_ID_DIGITS ||
		    (has_names && startswith(line + COMMIT_ID_DIGITS, " refs/tags/")))
			continue;
		for (size_t i = 0; i < COMMIT_ID_DIGITS; i++)
			tip.id[i] = (char)tolower(line[i]);
		vec_push(&reader->tips->all, tip);
	}
}

/* Tags are left out: they are many, and seldom off a branch. */
static void reader_add_directory(struct reader *reader, int parent, const char *name,
				 const char *path, int depth)
{
	_cleanup_(closedirp) DIR *directory = reader_list(reader, parent, name, path);
	const struct dirent *entry;

	while ((entry = reader_next(reader, directory))) {
		_cleanup_free_ char *below = NULL;

		if (*entry->d_name == '.' || (!depth && streq(entry->d_name, "tags")))
			continue;
		below = xconcat(path, "/", entry->d_name);
		if (directory_entry_type(directory, entry) != DT_DIR)
			reader_add_file(reader, dirfd(directory), entry->d_name, below);
		else if (depth < MAX_DEPTH)
			reader_add_directory(reader, dirfd(directory), entry->d_name, below,
					     depth + 1);
		else
			reader->tips->is_partial = true;
	}
}

/* A session in one worktree can write the HEAD of each. */
static void reader_add_worktrees(struct reader *reader, int common)
{
	_cleanup_(closedirp) DIR *directory = reader_list(reader, common, "worktrees", "worktrees");
	const struct dirent *entry;

	while ((entry = reader_next(reader, directory))) {
		_cleanup_free_ char *path = xconcat("worktrees/", entry->d_name);
		_cleanup_free_ char *head = xconcat(path, "/HEAD");
		_cleanup_close_ int fd = -1;

		if (directory_entry_type(directory, entry) != DT_REG)
			fd = reader_open(reader, common, path, path, O_PATH | O_DIRECTORY);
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

	*ret = (struct tips){ .is_stamped = stamped };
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
