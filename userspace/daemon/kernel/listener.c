#include "daemon/kernel/listener.h"

#include <sys/socket.h>
#include <sys/un.h>

/* The mark comes before the socket has a name, so the kernel never sees it without one. */
int listener_open(const struct maps *maps, const char *path, enum socket_role role)
{
	_cleanup_close_ int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	unlink(path);
	if (fd < 0 || maps_mark_listener(maps, fd, role) < 0 ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 || chmod(path, 0666) < 0 ||
	    listen(fd, SOMAXCONN) < 0)
		return -errno;
	return TAKE_FD(fd);
}
