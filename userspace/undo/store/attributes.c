#include "undo/store/attributes.h"

#include <linux/limits.h>
#include <sys/xattr.h>

#include "undo/store/replay.h"

/* A descriptor that was opened with O_PATH has to be named by a path. */
struct holder {
	int fd;
	const char *path;
};

static ssize_t holder_list(struct holder holder, char *names, size_t size)
{
	return holder.path ? listxattr(holder.path, names, size) :
			     flistxattr(holder.fd, names, size);
}

static ssize_t holder_get(struct holder holder, const char *name, char *value, size_t size)
{
	return holder.path ? getxattr(holder.path, name, value, size) :
			     fgetxattr(holder.fd, name, value, size);
}

static int attributes_list(struct holder holder, struct strv *out)
{
	static char names[XATTR_LIST_MAX];
	/* The kernel allocates as much as it is offered, and most files have none. */
	ssize_t length = holder_list(holder, NULL, 0);

	if (length > 0)
		length = holder_list(holder, names, sizeof(names));
	if (length < 0)
		return errno == EOPNOTSUPP ? 0 : -errno;
	for (const char *name = names; name < names + length; name += strlen(name) + 1)
		if (startswith(name, "user.") || startswith(name, "system.posix_acl_"))
			strv_add(out, name);
	if (out->count)
		qsort(out->at, out->count, sizeof(*out->at), name_compare);
	return 0;
}

static int holder_read(struct holder holder, struct buf *out)
{
	static char value[XATTR_SIZE_MAX];
	_cleanup_(strv_clear) struct strv names = { 0 };
	int r = attributes_list(holder, &names);

	vec_foreach(name, &names) {
		ssize_t length = holder_get(holder, *name, value, sizeof(value));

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
	return holder_read((struct holder){ .fd = fd }, out);
}

int attributes_read_unopened(int handle, struct buf *out)
{
	_cleanup_free_ char *path = xasprintf("/proc/self/fd/%d", handle);

	return holder_read((struct holder){ .path = path }, out);
}

int attributes_write(int fd, const struct buf *packed)
{
	_cleanup_(strv_clear) struct strv present = { 0 };
	int r = attributes_list((struct holder){ .fd = fd }, &present);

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
