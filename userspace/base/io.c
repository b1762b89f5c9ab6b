#include "base/io.h"

#include <sys/socket.h>

int io_read_fd(int fd, size_t limit, struct buf *out)
{
	size_t start = out->count;
	char block[16384];

	for (;;) {
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, block, sizeof(block)));

		if (got < 0)
			return -errno;
		buf_add(out, block, got);
		if (out->count - start > limit)
			return -EFBIG;
		if (!got)
			return 0;
	}
}

int io_read_file(int dir, const char *path, size_t limit, struct buf *out)
{
	_cleanup_close_ int fd = openat(dir, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	return fd < 0 ? -errno : io_read_fd(fd, limit, out);
}

int io_write_fd(int fd, const void *bytes, size_t length)
{
	const char *next = bytes;

	while (length) {
		ssize_t put = TEMP_FAILURE_RETRY(write(fd, next, length));

		if (put < 0)
			return -errno;
		next += put;
		length -= put;
	}
	return 0;
}

int io_write_text(int dir, const char *path, const char *text)
{
	_cleanup_close_ int fd = openat(dir, path, O_WRONLY | O_CLOEXEC | O_NOCTTY);

	return fd < 0 ? -errno : io_write_fd(fd, text, strlen(text));
}

int io_replace_file(const char *path, mode_t mode, const void *bytes, size_t length)
{
	_cleanup_free_ char *draft = xasprintf("%s.new", path);
	_cleanup_close_ int fd =
		open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode);
	int r;

	if (fd < 0)
		return -errno;
	r = io_write_fd(fd, bytes, length);
	if (r == 0 && rename(draft, path) < 0)
		r = -errno;
	if (r < 0)
		unlink(draft);
	return r;
}

int io_make_directories(const char *path)
{
	const char *slash = strrchr(path, '/');
	_cleanup_free_ char *parent = NULL;
	int r;

	if (mkdir(path, 0700) == 0 || errno == EEXIST)
		return 0;
	if (errno != ENOENT || !slash || slash == path)
		return -errno;
	parent = xstrndup(path, slash - path);
	r = io_make_directories(parent);
	if (r < 0)
		return r;
	return mkdir(path, 0700) == 0 || errno == EEXIST ? 0 : -errno;
}

union control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(IO_MAX_DESCRIPTORS * sizeof(int))];
};

ssize_t io_send(int socket, const void *bytes, size_t length, const int *fds, size_t count)
{
	union control control = { .bytes = { 0 } };
	const struct msghdr message = {
		.msg_iov = &(struct iovec){ (void *)bytes, length },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = count ? CMSG_SPACE(count * sizeof(*fds)) : 0,
	};

	control.header = (struct cmsghdr){ CMSG_LEN(count * sizeof(*fds)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(&control.header), fds, count * sizeof(*fds));
	return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

ssize_t io_receive(int socket, void *bytes, size_t length, int *fds, size_t count)
{
	union control control = { .bytes = { 0 } };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ bytes, length },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = count ? CMSG_SPACE(count * sizeof(*fds)) : 0,
	};
	ssize_t got = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

	if (count && control.header.cmsg_len == CMSG_LEN(count * sizeof(*fds)))
		memcpy(fds, CMSG_DATA(&control.header), count * sizeof(*fds));
	return got;
}
