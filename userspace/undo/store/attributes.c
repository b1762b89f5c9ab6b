#include "undo/store/attributes.h"

#include <linux/limits.h>
#include <sys/xattr.h>

#include "undo/store/replay.h"

static int attributes_list(int fd, struct strv *out)
{
	static char names[XATTR_LIST_MAX];
	/* The kernel allocates as much as it is offered, and most files have none. */
	ssize_t length = flistxattr(fd, NULL, 0);

	if (length > 0)
		length = flistxattr(fd, names, sizeof(names));
	if (length < 0)
		return errno == EOPNOTSUPP ? 0 : -errno;
	for (const char *name = names; name < names + length; name += strlen(name) + 1)
		if (startswith(name, "user.") || startswith(name, "system.posix_acl_"))
			strv_add(out, name);
	if (out->count)
		qsort(out->at, out->count, sizeof(*out->at), name_compare);
	return 0;
}

int attributes_read(int fd, struct buf *out)
{
	static char value[XATTR_SIZE_MAX];
	_cleanup_(strv_clear) struct strv names = { 0 };
	int r = attributes_list(fd, &names);

	vec_foreach(name, &names) {
		ssize_t length = fgetxattr(fd, *name, value, sizeof(value));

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

int attributes_write(int fd, const struct buf *packed)
{
	_cleanup_(strv_clear) struct strv present = { 0 };
	int r = attributes_list(fd, &present);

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
