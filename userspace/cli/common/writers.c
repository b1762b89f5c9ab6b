#include "cli/common/writers.h"

#include <linux/kcmp.h>
#include <linux/major.h>
#include <sys/syscall.h>

#include "base/io.h"

#define MAX_INFO_BYTES (1U << 20)

struct scan {
	struct writers *writers;
	const struct judge *judge;
	pid_t pid;
	char *program;
	size_t first; /* Where this process starts in the list. */
	bool hidden;
};

static void scan_failed(struct scan *scan)
{
	/* A thread may end, or close a descriptor, at any time. */
	scan->hidden |= errno != ENOENT && errno != ESRCH;
}

/* A stalled network filesystem must not hold up the list. */
static int examine(const char *path, struct statx *ret)
{
	return statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_NLINK | STATX_INO, ret);
}

static bool is_terminal(const struct statx *st)
{
	unsigned int major = st->stx_rdev_major;

	return S_ISCHR(st->stx_mode) && (major == TTY_MAJOR || major == TTYAUX_MAJOR ||
					 (major >= UNIX98_PTY_SLAVE_MAJOR &&
					  major < UNIX98_PTY_SLAVE_MAJOR + UNIX98_PTY_MAJOR_COUNT));
}

/* In another mount namespace, a path that may be written here can stand for any file. */
static bool means_same_here(const char *path, const struct statx *st)
{
	struct statx here;

	return examine(path, &here) == 0 && here.stx_ino == st->stx_ino &&
	       here.stx_dev_major == st->stx_dev_major && here.stx_dev_minor == st->stx_dev_minor;
}

static bool scan_allows(const struct scan *scan, const char *path)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	struct access access = { CLASS_WRITE, .target = (char *)path };
	struct finding finding;

	return scan->judge && judge_access(scan->judge, &access, &finding, &ignored) == 0 &&
	       finding.verdict == VERDICT_ALLOW;
}

static void scan_add(struct scan *scan, int fd, const char *path)
{
	for (size_t i = scan->first; i < scan->writers->list.count; i++)
		if (scan->writers->list.at[i].fd == fd &&
		    streq(scan->writers->list.at[i].path, path))
			return;
	vec_push(&scan->writers->list,
		 (struct writer){ scan->pid, xstrdup(scan->program), fd, xstrdup(path) });
}

static char *read_link(const char *link)
{
	char text[PATH_MAX];
	ssize_t length = readlink(link, text, sizeof(text));

	if (length < 0)
		return errno == ENAMETOOLONG ? xstrdup("/...") : NULL;
	return xstrndup(text, length);
}

static bool opened_for_writing(const char *task, const char *fd)
{
	_cleanup_free_ char *path = xasprintf("%s/fdinfo/%s", task, fd);
	_cleanup_(buf_clear) struct buf info = { 0 };
	const char *flags;
	long mode;

	if (io_read_file(AT_FDCWD, path, MAX_INFO_BYTES, &info) < 0 || !info.at)
		return false;
	flags = strstr(info.at, "\nflags:");
	mode = flags ? strtol(flags + strlen("\nflags:"), NULL, 8) & O_ACCMODE : O_RDONLY;
	return mode == O_WRONLY || mode == O_RDWR;
}

static void scan_descriptor(struct scan *scan, const char *task, const char *fd)
{
	_cleanup_free_ char *link = xasprintf("%s/fd/%s", task, fd), *path = read_link(link);
	struct statx st;

	if (!path)
		scan_failed(scan);
	if (!path || *path != '/' || !opened_for_writing(task, fd))
		return;
	/* A FUSE filesystem may refuse to say what the file is. */
	if (examine(link, &st) == 0 && (!st.stx_nlink || is_terminal(&st) ||
					(scan_allows(scan, path) && means_same_here(path, &st))))
		return;
	scan_add(scan, (int)strtol(fd, NULL, 10), path);
}

static void scan_descriptors(struct scan *scan, const char *task)
{
	_cleanup_free_ char *path = xasprintf("%s/fd", task);
	_cleanup_(closedirp) DIR *directory = opendir(path);

	if (!directory)
		scan_failed(scan);
	for (const struct dirent *entry; directory && (entry = readdir(directory));)
		if (*entry->d_name != '.')
			scan_descriptor(scan, task, entry->d_name);
}

/* The kernel's own files for shared memory. A real file that was removed may have other names. */
static bool is_shared_memory(const char *path)
{
	return streq(path, "/dev/zero (deleted)") || startswith(path, "/memfd:") ||
	       startswith(path, "/SYSV") || streq(path, "/anon_hugepage (deleted)") ||
	       streq(path, "/[aio] (deleted)");
}

/* The line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH", with the path partly escaped. */
static void scan_mapping(struct scan *scan, pid_t thread, char *line)
{
	_cleanup_free_ char *link = NULL, *path = NULL;
	unsigned long start = strtoul(line, &line, 16), end = strtoul(line + 1, &line, 16);
	struct statx here;

	link = xasprintf("/proc/%d/map_files/%lx-%lx", thread, start, end);
	path = read_link(link);
	if (!path)
		scan_failed(scan);
	if (!path || *path != '/' || is_shared_memory(path))
		return;
	for (int field = 0; field < 3 && line; field++)
		line = strchr(line + 1, ' ');
	/* Only root may follow the link, and btrfs gives the device another number here. */
	if (!line || !scan_allows(scan, path) ||
	    (examine(path, &here) == 0 ? here.stx_ino != strtoull(line, NULL, 10) :
					 !strstr(path, " (deleted)")))
		scan_add(scan, WRITER_MAPPING, path);
}

/* A mapping has the flag "sh" only if it is shared and may be made writable. */
static bool scan_mappings(struct scan *scan, pid_t thread)
{
	_cleanup_free_ char *path = xasprintf("/proc/%d/smaps", thread), *line = NULL, *head = NULL;
	_cleanup_(fclosep) FILE *file = fopen(path, "re");
	size_t size = 0;

	if (!file)
		scan_failed(scan);
	while (file && getline(&line, &size, file) > 0) {
		if (!isupper((unsigned char)*line)) {
			free(head);
			head = xstrdup(line);
		} else if (head && startswith(line, "VmFlags:") && strstr(line, " sh ")) {
			scan_mapping(scan, thread, head);
		}
	}
	return head;
}

static char *program_of(pid_t pid)
{
	_cleanup_free_ char *path = xasprintf("/proc/%d/comm", pid);
	_cleanup_(buf_clear) struct buf name = { 0 };

	if (io_read_file(AT_FDCWD, path, MAX_INFO_BYTES, &name) < 0 || !name.count)
		return xstrdup("");
	return xstrndup(name.at, name.count - 1);
}

/* Each thread may have descriptors of its own, and the first may have ended before the others. */
void writers_add(struct writers *writers, pid_t pid, const struct judge *judge)
{
	_cleanup_free_ char *path = xasprintf("/proc/%d/task", pid), *program = program_of(pid);
	struct scan scan = { writers, judge, pid, program, writers->list.count, pid == 0 };
	_cleanup_(closedirp) DIR *tasks = opendir(path);
	bool mapped = false;
	pid_t last = 0;

	if (!tasks)
		scan_failed(&scan);
	for (const struct dirent *entry; tasks && (entry = readdir(tasks));) {
		_cleanup_free_ char *task = xasprintf("%s/%s", path, entry->d_name);
		pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);

		if (!thread)
			continue;
		if (!last || syscall(SYS_kcmp, last, thread, KCMP_FILES, 0, 0) != 0)
			scan_descriptors(&scan, task);
		last = thread;
		mapped = mapped || scan_mappings(&scan, thread);
	}
	if (scan.hidden)
		vec_push(&writers->hidden, pid);
}

void writers_clear(struct writers *writers)
{
	vec_foreach(writer, &writers->list) {
		free(writer->program);
		free(writer->path);
	}
	vec_clear(&writers->list);
	processes_clear(&writers->hidden);
}
