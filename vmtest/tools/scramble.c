/*
 * scramble run SEED PROCESSES STEPS  makes random changes below the current directory
 * scramble print                     describes all that is below it, and all that undo restores
 */
#include <ftw.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include "base/io.h"
#include "base/strv.h"
#include "undo/store/attributes.h"
#include "undo/store/journal.h"

#define LARGE_BYTES 300000

static unsigned short seed[3];
static struct strv lines;

static unsigned int draw(unsigned int below)
{
	return nrand48(seed) % below;
}

/* There are few names, so that the processes meet each other, and a name changes its type. */
static const char *draw_path(char path[static 8])
{
	unsigned int depth = 1 + (draw(4) > 0) + (draw(3) == 0);

	for (size_t i = 0; i < depth; i++) {
		path[2 * i] = (char)('a' + draw(i + 1 < depth ? 3 : 6));
		path[2 * i + 1] = i + 1 < depth ? '/' : '\0';
	}
	return path;
}

static void file_write(const char *path, int flags)
{
	static char bytes[LARGE_BYTES];
	size_t length = draw(12) ? draw(200) : LARGE_BYTES;
	_cleanup_close_ int fd = open(path, flags | O_NONBLOCK | O_NOFOLLOW, 0644);
	struct stat st;

	memset(bytes, (int)('A' + draw(26)), length);
	if (fd >= 0 && fstat(fd, &st) == 0 && S_ISREG(st.st_mode))
		io_write_fd(fd, bytes, length);
}

static void file_map(const char *path)
{
	_cleanup_close_ int fd = open(path, O_RDWR | O_NONBLOCK | O_NOFOLLOW);
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	_cleanup_close_ int zero = open("/dev/zero", O_RDONLY);

	/* The kernel does the writing, since another process may have truncated the file. */
	if (page != MAP_FAILED && read(zero, page, 1) <= 1)
		munmap(page, 1);
}

static int remove_one(const char *path, const struct stat *st, int type, struct FTW *walk)
{
	remove(path);
	return 0;
}

static int step(void)
{
	static const mode_t modes[] = { 0700, 0755, 0750, 0500, 0644, 0, 0711, 0777 };
	char one[8], other[8];
	const char *path = draw_path(one), *second = draw_path(other);

	switch (draw(22)) {
	case 0 ... 2:
		file_write(path, O_WRONLY | O_CREAT | O_TRUNC);
		return 0;
	case 3:
		file_write(path, O_WRONLY | O_APPEND);
		return 0;
	case 4:
		file_write(path, O_RDONLY | O_TRUNC);
		return 0;
	case 5:
		file_map(path);
		return 0;
	case 6:
		return truncate(path, draw(100));
	case 7:
		return remove(path);
	case 8:
		return draw(4) ? 0 : nftw(path, remove_one, 8, FTW_DEPTH | FTW_PHYS);
	case 9 ... 10:
		return mkdir(path, 0755);
	case 11 ... 13:
		return rename(path, second);
	case 14:
		return renameat2(AT_FDCWD, path, AT_FDCWD, second, RENAME_EXCHANGE);
	case 15:
		return link(path, second);
	case 16:
		return draw(3) ? symlink(second, path) : mkfifo(path, 0640);
	case 17:
		return chmod(path, modes[draw(ARRAY_SIZE(modes))]);
	case 18:
		return utimensat(AT_FDCWD, path, (struct timespec[]){ { 1, 0 }, { draw(1000), 5 } },
				 AT_SYMLINK_NOFOLLOW);
	case 19:
		return lsetxattr(path, draw(2) ? "user.a" : "user.b", second, strlen(second), 0);
	case 20:
		return lremovexattr(path, "user.a");
	default:
		return chmod(path, 0755);
	}
}

static int run(unsigned long number, unsigned long processes, unsigned long steps)
{
	for (unsigned long i = 0; i < processes; i++) {
		if (fork() != 0)
			continue;
		memcpy(seed, (unsigned short[]){ 0x330e, number, i }, sizeof(seed));
		while (steps--)
			step();
		_exit(0);
	}
	while (wait(NULL) > 0)
		continue;
	return 0;
}

static int describe(const char *path, const struct stat *st, int type, struct FTW *walk)
{
	_cleanup_(buf_clear) struct buf contents = { 0 }, attributes = { 0 };
	_cleanup_close_ int fd =
		S_ISREG(st->st_mode) || S_ISDIR(st->st_mode) ? open(path, O_RDONLY) : -1;
	char target[PATH_MAX] = "";

	if (fd >= 0 && (attributes_read(fd, &attributes) < 0 ||
			(S_ISREG(st->st_mode) && io_read_fd(fd, SIZE_MAX, &contents) < 0)))
		return -1;
	if (S_ISLNK(st->st_mode) && readlink(path, target, sizeof(target) - 1) < 0)
		return -1;
	vec_push(&lines,
		 xasprintf("%s mode=%o owner=%u time=%ld.%09ld size=%zu sum=%" PRIx64
			   " xattr=%" PRIx64 " %s",
			   path, st->st_mode, st->st_uid, st->st_mtim.tv_sec, st->st_mtim.tv_nsec,
			   contents.count, undo_hash(contents.at ?: "", contents.count, 0) >> 32,
			   undo_hash(attributes.at ?: "", attributes.count, 0) >> 48, target));
	return 0;
}

static int line_compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

int main(int argc, char **argv)
{
	if (argc == 5 && streq(argv[1], "run"))
		return run(strtoul(argv[2], NULL, 10), strtoul(argv[3], NULL, 10),
			   strtoul(argv[4], NULL, 10));
	if (argc != 2 || !streq(argv[1], "print") || nftw(".", describe, 16, FTW_PHYS) != 0 ||
	    !lines.at)
		return 2;
	qsort(lines.at, lines.count, sizeof(*lines.at), line_compare);
	vec_foreach(line, &lines)
		puts(*line);
	return 0;
}
