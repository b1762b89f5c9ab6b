#include "config/workspace/stamp.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/timestamp.h"

#define ZFS_MAGIC 0x2fc12fc1
#define BCACHEFS_MAGIC 0xca451a4e

/* Elsewhere the times may come from a cache or from another clock, or a user may set them. */
static bool filesystem_keeps_times(int fd)
{
	static const uint32_t types[] = { EXT4_SUPER_MAGIC,	 XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
					  F2FS_SUPER_MAGIC,	 TMPFS_MAGIC,	  ZFS_MAGIC,
					  OVERLAYFS_SUPER_MAGIC, BCACHEFS_MAGIC };
	struct statfs filesystem;

	if (fstatfs(fd, &filesystem) < 0)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if ((uint32_t)filesystem.f_type == types[i])
			return true;
	return false;
}

struct stamper stamper_open(const char *directory)
{
	_cleanup_close_ int fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct timespec now;
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0 || !filesystem_keeps_times(fd))
		return (struct stamper){ .fd = -1 };
	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	return (struct stamper){ TAKE_FD(fd), st.st_dev, timespec_nanoseconds(now) };
}

void stamper_close(struct stamper *stamper)
{
	closep(&stamper->fd);
}

static struct stamp stamp_at(const struct stamper *stamper, int fd, const char *path)
{
	struct stat st;
	uint64_t changed;

	if (stamper->fd < 0 || fstatat(fd, path, &st, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0 ||
	    st.st_dev != stamper->device || S_ISLNK(st.st_mode))
		return (struct stamp){ 0 };
	changed = timespec_nanoseconds(st.st_ctim);
	/* A second change within the clock's tick, which may last a second, has the same time. */
	if (changed + (st.st_ctim.tv_nsec ? 0 : NSEC_PER_SEC) >= stamper->opened)
		return (struct stamp){ 0 };
	return (struct stamp){ st.st_ino, changed };
}

struct stamp stamp_take(const struct stamper *stamper, const char *directory, const char *name)
{
	size_t length = strlen(directory), size = strlen(name) + 1;
	char path[PATH_MAX], *end;

	if (length + size >= sizeof(path))
		return (struct stamp){ 0 };
	end = mempcpy(path, directory, length);
	if (length && *name)
		*end++ = '/';
	memcpy(end, name, size);
	return stamp_at(stamper, stamper->fd, path);
}

struct stamp stamp_of(const struct stamper *stamper, int fd)
{
	return stamp_at(stamper, fd, "");
}
