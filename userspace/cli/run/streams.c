#include "cli/run/streams.h"

#define RELEASED (-1)

static struct run_stream stream_state(int fd)
{
	struct run_stream state = { .flags = fcntl(fd, F_GETFL), .signal = fcntl(fd, F_GETSIG) };

	if (fcntl(fd, F_GETOWN_EX, &state.owner) < 0)
		state.flags = RELEASED;
	return state;
}

void run_streams_save(struct run_streams *ret)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		ret->at[fd] = stream_state(fd);
}

int run_streams_close_others(const struct run_options *options, struct diag *diag)
{
	unsigned int first = STDERR_FILENO + 1;

	for (size_t i = 0; i <= options->kept_fds.count; i++) {
		unsigned int end = i < options->kept_fds.count ? options->kept_fds.at[i] : UINT_MAX;

		if (first < end && close_range(first, end - 1, 0) < 0)
			return diag_set_errno(diag, -errno, "cannot close descriptors");
		first = end + 1;
	}
	return 0;
}

void run_streams_release(struct run_streams *streams, const struct run_options *options)
{
	_cleanup_close_ int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int fd = 0; fd < STDERR_FILENO; fd++)
		if (!isatty(fd) && dup2(null, fd) == fd)
			streams->at[fd].flags = RELEASED;
	vec_foreach(fd, &options->kept_fds)
		close((int)*fd);
}

/*
 * A terminal outlives the session, and would go on sending the signal that the session chose to the
 * process that it chose. The flag comes first, because setting it on a terminal also sets an owner.
 */
void run_streams_restore(const struct run_streams *streams)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		const struct run_stream *saved = &streams->at[fd];
		struct run_stream now = stream_state(fd);

		if (saved->flags == RELEASED || now.flags == RELEASED)
			continue;
		if ((now.flags ^ saved->flags) & O_ASYNC)
			fcntl(fd, F_SETFL, now.flags ^ O_ASYNC);
		fcntl(fd, F_SETSIG, saved->signal);
		fcntl(fd, F_SETOWN_EX, &saved->owner);
	}
}
