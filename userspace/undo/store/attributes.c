#include "undo/store/attributes.h"

#include <linux/limits.h>
#include <sys/xattr.h>

#include "undo/store/replay.h"

/* A descriptor that was opened with O_PATH has to be named by a path. */
struct attributed {
	int fd;
	const char *path;
};

static ssize_t attributed_list(struct attributed file, char *names, size_t size)
{
	return file.path ? listxattr(file.path, names, size) : flistxattr(file.fd, names, size);
}

static ssize_t attributed_get(struct attributed file, const char *name, char *value, size_t size)
{
	return file.path ? getxattr(file.path, name, value, size) :
			   fgetxattr(file.fd, name, value, size);
}

static int attributes_list(struct attributed file, struct strv *out)
{
	static char names[XATTR_LIST_MAX];
	/* The kernel allocates as much as it is offered, and most files have none. */
	ssize_t length = attributed_list(file, NULL, 0);

	if (length > 0)
		length = attributed_list(file, names, sizeof(names));
	if (length < 0)
		return errno == EOPNOTSUPP ? 0 : -errno;
	for (const char *name = names; name < names + length; name += strlen(name) + 1)
		if (startswith(name, "user.") || startswith(name, "system.posix_acl_"))
			strv_add(out, name);
	if (out->count)
		qsort(out->at, out->count, sizeof(*out->at), name_compare);
	return 0;
}

static int attributed_read(struct attributed file, struct buf *out)
{
	static char value[XATTR_SIZE_MAX];
	_cleanup_(strv_clear) struct strv names = { 0 };
	int r = attributes_list(file, &names);

	vec_foreach(name, &names) {
		ssize_t length = attributed_get(file, *name, value, sizeof(value));

		if (length < 0 && errno != ENODATA)
			return -errno;
		if (length < 0)
			continue;
		buf_add(out, *name, strlen(*name) + 1);
		buf_add(out, &(uint32_t){ length }, sizeof(uint32_t));
		buf_add(out, value, length);
	}
	return r;
}

int attributes_read(int fd, struct buf *out)
{
	return attributed_read((struct attributed){ .fd = fd }, out);
}

int attributes_read_unopened(int handle, struct buf *out)
{
	_cleanup_free_ char *path = xasprintf("/proc/self/fd/%d", handle);

	return attributed_read((struct attributed){ .path = path }, out);
}

int attributes_write(int fd, const struct buf *packed)
{
	_cleanup_(strv_clear) struct strv present = { 0 };
	int r = attributes_list((struct attributed){ .fd = fd }, &present);

	vec_foreach(name, &present)
		if (fremovexattr(fd, *name) < 0)
			r = r ?: -errno;
	for (size_t at = 0; at < packed->count;) {
		const char *name = packed->at + at;
		uint32_t length;

		at += strnlen(name, packed->count - at) + 1 + sizeof(length);
		if (at > packed->count)
			return -EBADMSG;
		memcpy(&length, packed->at + at - sizeof(length), sizeof(length));
		if (length > packed->count - at)
			return -EBADMSG;
		if (fsetxattr(fd, name, packed->at + at, length, 0) < 0)
			r = r ?: -errno;
		at += length;
	}
	return r;
}
