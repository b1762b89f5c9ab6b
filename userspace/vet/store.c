#include "vet/store.h"

#include "base/io.h"
#include "config/load/store.h"
#include "rules/policy.h"

#define RECORD_VERSION 1
#define RECORD_FORMAT "{si so ss si sI si sI so so sI sI}"
#define RECORD_MAX_BYTES (3 * (size_t)CONTENTS_MAX_BYTES)
/* The name ends in the version of the file's format. */
#define APPROVALS "approved-1"
#define APPROVALS_MAX_BYTES (16U << 20)
/* Two bytes of a file serve as locks: one for an update, and one that running sessions share. */
#define UPDATE_LOCK 0
#define SESSION_LOCK 1

char *store_directory(const char *home, const char *part, const char *session)
{
	return xasprintf("%s" STORE_STATE "/%s%s%s", streq(home, "/") ? "" : home, part,
			 session ? "/" : "", session ?: "");
}

static int open_making_parents(const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC | O_NOFOLLOW, 0600);

	if (fd < 0 && errno == ENOENT && (flags & O_CREAT)) {
		_cleanup_free_ char *directory = xstrndup(path, strrchr(path, '/') - path);

		io_make_directories(directory);
		fd = open(path, flags | O_CLOEXEC | O_NOFOLLOW, 0600);
	}
	return fd < 0 ? -errno : fd;
}

int store_open(const char *home, const char *part, const char *name, int flags)
{
	_cleanup_free_ char *path = store_directory(home, part, name);

	return open_making_parents(path, flags);
}

static bool lock_byte(int fd, int command, short type, off_t byte)
{
	return fcntl(fd, command, &(struct flock){ type, SEEK_SET, byte, .l_len = 1 }) == 0;
}

bool store_begin_update(int fd)
{
	return lock_byte(fd, F_OFD_SETLKW, F_WRLCK, UPDATE_LOCK);
}

bool store_try_update(int fd)
{
	return lock_byte(fd, F_OFD_SETLK, F_WRLCK, UPDATE_LOCK);
}

bool store_join_sessions(int fd)
{
	return lock_byte(fd, F_OFD_SETLK, F_RDLCK, SESSION_LOCK) &&
	       lock_byte(fd, F_OFD_SETLK, F_UNLCK, UPDATE_LOCK);
}

bool store_is_last_session(int fd)
{
	return lock_byte(fd, F_OFD_SETLK, F_WRLCK, SESSION_LOCK);
}

static int directory_sync(const char *directory)
{
	_cleanup_close_ int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 || fsync(fd) < 0 ? -errno : 0;
}

int store_write(const char *directory, unsigned int number, const struct store_record *record,
		bool is_durable)
{
	json_auto_t *header = json_pack(
		RECORD_FORMAT, "v", RECORD_VERSION, "path", json_bytes(record->path), "format",
		vet_format_names[record->format], "old_mode", record->old.mode, "old_size",
		(json_int_t)record->old.bytes.count, "new_mode", record->new.mode, "new_size",
		(json_int_t)record->new.bytes.count, "lines", json_strv(&record->lines),
		"workspace", json_bytes(record->workspace ?: ""), "directory",
		(json_int_t)record->directory, "scanned", (json_int_t)record->scanned);
	_cleanup_free_ char *draft = xasprintf("%s/.draft", directory), *line = json_line(header);
	_cleanup_free_ char *path = xasprintf("%s/%u", directory, number);
	_cleanup_close_ int fd = open_making_parents(draft, O_WRONLY | O_CREAT | O_TRUNC);
	int r = fd < 0 ? fd : io_write_fd(fd, line, strlen(line));

	r = r ?: io_write_fd(fd, record->old.bytes.at, record->old.bytes.count);
	r = r ?: io_write_fd(fd, record->new.bytes.at, record->new.bytes.count);
	if (r == 0 && ((is_durable && fsync(fd) < 0) || rename(draft, path) < 0))
		r = -errno;
	if (r < 0)
		unlink(draft);
	return r ?: is_durable ? directory_sync(directory) : 0;
}

static int record_parse(const struct buf *text, struct store_record *ret)
{
	const char *end = text->count ? memchr(text->at, '\n', text->count) : NULL;
	json_auto_t *header = end ? json_loadb(text->at, end - text->at, 0, NULL) : NULL;
	json_int_t old_size, new_size, directory, scanned;
	json_t *path, *lines, *workspace;
	int version, format, old_mode, new_mode;
	const char *name;

	if (json_integer_value(json_object_get(header, "v")) > RECORD_VERSION)
		return -EPROTONOSUPPORT;
	if (json_unpack(header, RECORD_FORMAT, "v", &version, "path", &path, "format", &name,
			"old_mode", &old_mode, "old_size", &old_size, "new_mode", &new_mode,
			"new_size", &new_size, "lines", &lines, "workspace", &workspace,
			"directory", &directory, "scanned", &scanned) < 0 ||
	    !end || old_size < 0 || new_size < 0 ||
	    (size_t)old_size + (size_t)new_size != (size_t)(text->at + text->count - end - 1))
		return -EBADMSG;
	format = name_index(vet_format_names, name);
	*ret = (struct store_record){ .path = json_to_bytes(path),
				      .format = format < 0 ? VET_FORMAT_TEXT : format,
				      .old.mode = old_mode,
				      .new.mode = new_mode,
				      .workspace = json_to_bytes(workspace),
				      .directory = directory,
				      .scanned = scanned };
	buf_add(&ret->old.bytes, end + 1, old_size);
	buf_add(&ret->new.bytes, end + 1 + old_size, new_size);
	return ret->path && ret->workspace && json_to_strv(lines, &ret->lines) == 0 ? 0 : -EBADMSG;
}

int store_read_record(const char *directory, unsigned int number, struct store_record *ret,
		      struct diag *diag)
{
	_cleanup_free_ char *path = xasprintf("%s/%u", directory, number);
	_cleanup_(buf_clear) struct buf text = { 0 };
	int r = io_read_file(AT_FDCWD, path, RECORD_MAX_BYTES, &text);

	*ret = (struct store_record){ 0 };
	r = r ?: record_parse(&text, ret);
	if (r == -EPROTONOSUPPORT)
		return diag_fix(diag, diag_set(diag, r, "a later release of Cordon wrote %s", path),
				"upgrade Cordon");
	if (r < 0)
		return diag_fix(diag, diag_set_errno(diag, r, "cannot read %s", path),
				"take what you need from it, and remove it");
	return 0;
}

static int number_compare(const void *left, const void *right)
{
	unsigned int a = *(const unsigned int *)left, b = *(const unsigned int *)right;

	return (a > b) - (a < b);
}

int store_list(const char *path, unsigned int **ret)
{
	_cleanup_(closedirp) DIR *directory = opendir(path);
	VEC(unsigned int) numbers = { 0 };
	const struct dirent *entry;

	if (!directory)
		return -errno;
	while ((entry = readdir(directory)))
		if (!entry->d_name[strspn(entry->d_name, "0123456789")])
			vec_push(&numbers, strtoul(entry->d_name, NULL, 10));
	if (numbers.count)
		qsort(numbers.at, numbers.count, sizeof(*numbers.at), number_compare);
	*ret = numbers.at;
	return (int)numbers.count;
}

void store_remove(const char *directory, unsigned int number)
{
	_cleanup_free_ char *path = xasprintf("%s/%u", directory, number);

	unlink(path);
}

void store_record_clear(struct store_record *record)
{
	free(record->path);
	free(record->workspace);
	contents_clear(&record->old);
	contents_clear(&record->new);
	strv_clear(&record->lines);
	*record = (struct store_record){ 0 };
}

int store_open_for(const char *home, const char *part, const char *workspace, int flags)
{
	_cleanup_free_ char *sum = bytes_sum(workspace, strlen(workspace));

	return store_open(home, part, sum, flags);
}

static json_t *note_load(int fd, size_t most)
{
	_cleanup_(buf_clear) struct buf text = { 0 };

	if (fd < 0 || io_read_fd(fd, most, &text) < 0)
		return NULL;
	return json_loadb(text.at ?: "", text.count, 0, NULL);
}

json_t *store_read_note(const char *home, const char *part, const char *workspace, size_t most)
{
	_cleanup_close_ int fd = store_open_for(home, part, workspace, O_RDONLY);

	return note_load(fd, most);
}

void store_write_note(const char *home, const char *part, const char *workspace, const json_t *note)
{
	_cleanup_close_ int fd =
		store_open_for(home, part, workspace, O_WRONLY | O_CREAT | O_TRUNC);
	_cleanup_free_ char *line = json_line(note);

	io_write_fd(fd, line, strlen(line));
}

time_t store_read_survey(const char *home, const char *workspace, struct strv *places)
{
	_cleanup_close_ int fd = store_open_for(home, STORE_SURVEYS, workspace, O_RDONLY);
	json_auto_t *note = note_load(fd, APPROVALS_MAX_BYTES);
	struct stat st;

	if (!json_is_array(note) || fstat(fd, &st) < 0 || json_to_strv(note, places) != 0)
		return 0;
	return st.st_mtime;
}

void store_read_approvals(const char *home, struct strv *out)
{
	_cleanup_close_ int fd = store_open(home, APPROVALS, NULL, O_RDONLY);
	_cleanup_(buf_clear) struct buf text = { 0 };
	char *state;

	if (fd < 0 || io_read_fd(fd, APPROVALS_MAX_BYTES, &text) < 0 || !text.at)
		return;
	for (char *line = strtok_r(text.at, "\n", &state); line;
	     line = strtok_r(NULL, "\n", &state))
		strv_add(out, line);
}

/* If an approval is lost, the user is only asked again. */
void store_add_approval(const char *home, const char *stamp)
{
	_cleanup_close_ int fd = store_open(home, APPROVALS, NULL, O_WRONLY | O_CREAT | O_APPEND);

	dprintf(fd, "%s\n", stamp);
}
