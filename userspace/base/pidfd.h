/* A descriptor that stands for one process. */
#pragma once

#include <poll.h>
#include <stdbool.h>

static inline bool pidfd_is_alive(int pidfd)
{
	return pidfd >= 0 && poll(&(struct pollfd){ .fd = pidfd, .events = POLLIN }, 1, 0) == 0;
}
