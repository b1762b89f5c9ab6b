#include "vet/file.h"

#include <linux/openat2.h>
#include <sodium.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include "base/io.h"
#include "config/resolve/watchlist.h"

#define COPY_MAX_BYTES (1LL << 30)
#define PERMISSIONS 0777

int vet_file_open(const char *path, struct vet_file *ret)
{
	struct open_how how = { .flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
				.resolve = RESOLVE_NO_SYMLINKS };
	const char *slash = strrchr(path, '/');
	_cleanup_free_ char *directory = slash ? xstrndup(path, slash - path ?: 1) : NULL;

	*ret = VET_FILE_CLOSED;
	if (*path != '/' || !slash || !slash[1])
		return -EINVAL;
	ret->name = xstrdup(slash + 1);
	ret->directory = (int)syscall(SYS_openat2, AT_FDCWD, directory, &how, sizeof(how));
	return ret->directory < 0 ? -errno : 0;
}

void vet_file_close(struct vet_file *file)
{
	closep(&file->directory);
	free(TAKE_PTR(file->name));
}

static char *descriptor_path(int fd)
{
	return xasprintf("/proc/self/fd/%d", fd);
}

char *vet_file_path(const struct vet_file *file)
{
	_cleanup_free_ char *link = descriptor_path(file->directory);
	char directory[PATH_MAX] = "";

	if (readlink(link, directory, sizeof(directory) - 1) <= 1)
		*directory = '\0';
	return xasprintf("%s/%s", directory, file->name);
}

/* Undoes a chmod by which a session could pin its file. Returns the mode to restore, or 0. */
static mode_t mode_add(int fd, mode_t wanted)
{
	_cleanup_free_ char *path = NULL;
	struct stat st;

	if (fstat(fd, &st) < 0 || (st.st_mode & wanted) == wanted)
		return 0;
	path = descriptor_path(fd);
	return chmod(path, st.st_mode | wanted) == 0 ? st.st_mode : 0;
}

struct unlocked {
	int fd;
	mode_t mode;
};

static void mode_restore(struct unlocked *unlocked)
{
	_cleanup_free_ char *path = unlocked->mode ? descriptor_path(unlocked->fd) : NULL;
	int saved = errno;

	if (path)
		chmod(path, unlocked->mode);
	errno = saved;
}

#define UNLOCK(fd, wanted)      \
	_cleanup_(mode_restore) \
		__attribute__((unused)) struct unlocked unlocked = { fd, mode_add(fd, wanted) }

struct stat vet_file_stat(const struct vet_file *file)
{
	UNLOCK(file->directory, S_IXUSR);
	struct stat st;

	if (fstatat(file->directory, file->name, &st, AT_SYMLINK_NOFOLLOW) == 0)
		return st;
	/* A name that stat() fails on counts as a regular file, which is then unreadable. */
	return (struct stat){ .st_mode = errno == ENOENT ? 0 : S_IFREG };
}

static int reopen_regular(int handle)
{
	_cleanup_free_ char *path = descriptor_path(handle);
	struct stat st;

	if (fstat(handle, &st) < 0 || !S_ISREG(st.st_mode))
		return -EINVAL;
	UNLOCK(handle, S_IRUSR);
	handle = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return handle < 0 ? -errno : handle;
}

static int open_regular(const struct vet_file *file)
{
	UNLOCK(file->directory, S_IXUSR);
	_cleanup_close_ int handle =
		openat(file->directory, file->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	return handle < 0 ? -errno : reopen_regular(handle);
}

struct contents vet_file_read(const struct vet_file *file)
{
	mode_t mode = vet_file_stat(file).st_mode;
	struct contents contents = { .mode = S_ISDIR(mode) ? 0 : mode };

	buf_add_str(&contents.bytes, "");
	if (S_ISLNK(mode)) {
		char text[PATH_MAX];
		ssize_t length = readlinkat(file->directory, file->name, text, sizeof(text));

		contents.is_cut = length < 0;
		buf_add(&contents.bytes, text, length < 0 ? 0 : length);
	} else if (S_ISREG(mode)) {
		_cleanup_close_ int fd = open_regular(file);

		contents.is_cut = fd < 0 || io_read_fd(fd, CONTENTS_MAX_BYTES, &contents.bytes) < 0;
	}
	return contents;
}

struct contents vet_file_read_path(const char *path)
{
	_cleanup_(vet_file_close) struct vet_file file = VET_FILE_CLOSED;

	return vet_file_open(path, &file) == 0 ? vet_file_read(&file) : (struct contents){ 0 };
}

/* The kernel grants a lease for reading only while no descriptor or mapping can write. */
int vet_file_has_writer(const struct vet_file *file)
{
	_cleanup_close_ int fd = open_regular(file);

	if (fd < 0)
		return fd;
	/* If the lease is broken at once, SIGIO would be passed on to the command. */
	if (fcntl(fd, F_SETSIG, SIGCHLD) < 0 || fcntl(fd, F_SETLEASE, F_RDLCK) < 0)
		return errno == EAGAIN ? 1 : -errno;
	return 0;
}

/* Listing takes the directory's lock, which a changing call holds from its hook to its end. */
void vet_file_await_directory(const struct vet_file *file)
{
	UNLOCK(file->directory, S_IRUSR | S_IXUSR);
	_cleanup_close_ int fd = openat(file->directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	char entries[sizeof(struct dirent)];

	getdents64(fd, entries, sizeof(entries));
}

static char *copy_name(void)
{
	return xasprintf(WATCHLIST_COPY_PREFIX "%08x", randombytes_random());
}

static int copy_create(const struct vet_file *file, const char *name, mode_t mode)
{
	int fd = openat(file->directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return -errno;
	fchmod(fd, mode & PERMISSIONS);
	return fd;
}

static int copy_commit(const struct vet_file *file, const char *name, int error)
{
	if (error == 0 && renameat(file->directory, name, file->directory, file->name) < 0)
		error = -errno;
	if (error < 0)
		unlinkat(file->directory, name, 0);
	return error;
}

static int copy_fill(int copy, int original, const struct stat *st)
{
	ssize_t sent = 1;

	for (off_t left = st->st_size; left > 0 && sent > 0; left -= sent)
		sent = sendfile(copy, original, NULL, left);
	if (sent < 0 || futimens(copy, (struct timespec[]){ st->st_atim, st->st_mtim }) < 0)
		return -errno;
	/* A group that the user is not in cannot be kept. */
	return fchown(copy, -1, st->st_gid) < 0 && errno != EPERM ? -errno : 0;
}

int vet_file_renew(const struct vet_file *file)
{
	_cleanup_close_ int original = -1, copy = -1;
	_cleanup_free_ char *name = copy_name();
	struct stat st = vet_file_stat(file);

	if (!S_ISREG(st.st_mode))
		return 0;
	if (st.st_size > COPY_MAX_BYTES)
		return -EFBIG;
	original = open_regular(file);
	if (original < 0)
		return original;
	/* There is no such attribute, but the call waits for any change of mode that has begun. */
	fremovexattr(original, "user." WATCHLIST_COPY_PREFIX);
	if (fstat(original, &st) < 0)
		return -errno;
	UNLOCK(file->directory, S_IRWXU);
	copy = copy_create(file, name, st.st_mode);
	return copy < 0 ? copy : copy_commit(file, name, copy_fill(copy, original, &st));
}

int vet_file_write(const struct vet_file *file, const struct contents *contents)
{
	UNLOCK(file->directory, S_IRWXU);
	_cleanup_free_ char *name = copy_name();
	_cleanup_close_ int copy = -1;

	if (S_ISLNK(contents->mode)) {
		if (symlinkat(contents->bytes.at, file->directory, name) < 0)
			return -errno;
		return copy_commit(file, name, 0);
	}
	if (!S_ISREG(contents->mode))
		return unlinkat(file->directory, file->name, 0) < 0 && errno != ENOENT ? -errno : 0;
	copy = copy_create(file, name, contents->mode);
	if (copy < 0)
		return copy;
	return copy_commit(file, name,
			   io_write_fd(copy, contents->bytes.at, contents->bytes.count));
}

int vet_file_move_aside(const struct vet_file *file, const char *suffix)
{
	UNLOCK(file->directory, S_IRWXU);
	_cleanup_free_ char *name = xasprintf("%.200s%s", file->name, suffix);

	return renameat(file->directory, file->name, file->directory, name) < 0 ? -errno : 0;
}

bool contents_equal(const struct contents *a, const struct contents *b)
{
	return (a->mode & S_IFMT) == (b->mode & S_IFMT) && !a->is_cut && !b->is_cut &&
	       a->bytes.count == b->bytes.count &&
	       (!a->bytes.count || memcmp(a->bytes.at, b->bytes.at, a->bytes.count) == 0);
}

struct contents contents_copy(const struct contents *contents)
{
	struct contents copy = { .mode = contents->mode, .is_cut = contents->is_cut };

	buf_add(&copy.bytes, contents->bytes.at ?: "", contents->bytes.count);
	return copy;
}

char *bytes_sum(const char *bytes, size_t length)
{
	unsigned char sum[crypto_hash_sha256_BYTES];
	char digits[2 * sizeof(sum) + 1];

	crypto_hash_sha256(sum, (const void *)(bytes ?: ""), length);
	return xstrdup(sodium_bin2hex(digits, sizeof(digits), sum, sizeof(sum)));
}

void contents_clear(struct contents *contents)
{
	buf_clear(&contents->bytes);
	*contents = (struct contents){ 0 };
}
