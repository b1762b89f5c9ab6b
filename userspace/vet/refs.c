#include "vet/refs.h"

#include "base/io.h"
#include "base/strv.h"
#include "base/timestamp.h"

#define MAX_LOOSE_FILES 20000
#define MAX_DEPTH 16
#define PACKED_MAX_BYTES (64U << 20)

struct reading {
	const struct timespec *since;
	struct tips *tips;
	size_t files;
};

static void reading_add_file(struct reading *reading, int directory, const char *name)
{
	_cleanup_close_ int fd =
		openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	_cleanup_(buf_clear) struct buf text = { 0 };
	struct stat st;

	/* The status comes last, so that it covers a change in the middle of the reading. */
	if (fd < 0 || io_read_fd(fd, PACKED_MAX_BYTES, &text) < 0 || fstat(fd, &st) < 0)
		return;
	for (const char *line = text.at; line && *line; line += strcspn(line, "\n")) {
		struct tip tip = { .is_recent = reading->since->tv_sec &&
						!timespec_is_before(&st.st_ctim, reading->since) };

		line += *line == '\n';
		if (strspn(line, "0123456789abcdef") != COMMIT_ID_DIGITS ||
		    startswith(line + COMMIT_ID_DIGITS, " refs/tags/"))
			continue;
		memcpy(tip.id, line, COMMIT_ID_DIGITS);
		vec_push(reading->tips, tip);
	}
}

static void reading_add_directory(struct reading *reading, int parent, const char *name, int depth)
{
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	_cleanup_(closedirp) DIR *directory = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;

	while (directory && reading->files < MAX_LOOSE_FILES && (entry = readdir(directory))) {
		if (*entry->d_name == '.' || (!depth && streq(entry->d_name, "tags")))
			continue;
		reading->files++;
		if (entry->d_type != DT_REG && depth < MAX_DEPTH)
			reading_add_directory(reading, fd, entry->d_name, depth + 1);
		if (entry->d_type == DT_REG || entry->d_type == DT_UNKNOWN)
			reading_add_file(reading, fd, entry->d_name);
	}
}

static int tip_compare(const void *left, const void *right)
{
	const struct tip *a = left, *b = right;

	return strcmp(a->id, b->id) ?: a->is_recent - b->is_recent;
}

void refs_read(const char *git, const char *common, const struct timespec *since, struct tips *ret)
{
	_cleanup_close_ int shared = open(common, O_PATH | O_DIRECTORY | O_CLOEXEC);
	_cleanup_free_ char *head = xasprintf("%s/HEAD", git);
	struct reading reading = { since, ret, 0 };
	size_t kept = 0;

	*ret = (struct tips){ 0 };
	reading_add_file(&reading, AT_FDCWD, head);
	reading_add_directory(&reading, shared, "refs", 0);
	reading_add_file(&reading, shared, "packed-refs");
	if (ret->count)
		qsort(ret->at, ret->count, sizeof(*ret->at), tip_compare);
	vec_foreach(tip, ret)
		if (!kept || !streq(tip->id, ret->at[kept - 1].id))
			ret->at[kept++] = *tip;
	ret->count = kept;
}

void tips_clear(struct tips *tips)
{
	vec_clear(tips);
}
