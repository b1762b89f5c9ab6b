#include "relay/server.h"

#include <netinet/in.h>
#include <poll.h>
#include <stdatomic.h>

#include "relay/connection.h"
#include "relay/judge.h"
#include "relay/peer.h"
#include "shared/relay.h"

#define CONNECTIONS_MAX 1024
#define STACK_BYTES (512U << 10)
#define PAUSE_MSEC 10

static atomic_uint connection_count;

static void connection_free(struct connection *connection)
{
	stream_free(connection->client);
	free(connection);
	connection_count--;
}

static void *thread_run(void *connection)
{
	connection_serve(connection);
	connection_free(connection);
	return NULL;
}

static int thread_start(struct connection *connection, struct diag *diag)
{
	pthread_attr_t attributes;
	pthread_t thread;
	int r;

	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	r = pthread_create(&thread, &attributes, thread_run, connection);
	pthread_attr_destroy(&attributes);
	return r ? diag_set_errno(diag, -r, "the relay cannot start a thread") : 0;
}

/* Anyone on the machine can dial any address, so that counts only for the session's sockets. */
static int admit(struct connection *connection, struct diag *diag)
{
	int fd = stream_fd(connection->client), r;
	struct sockaddr_in dialled = { 0 };
	uint32_t address;

	if (getsockname(fd, (struct sockaddr *)&dialled, &(socklen_t){ sizeof(dialled) }) < 0)
		return -errno;
	r = peer_check_client(fd, connection->relay->setup.cgroup, &connection->cgroup, diag);
	if (r < 0)
		return r;
	address = ntohl(dialled.sin_addr.s_addr);
	if (RELAY_WHO(address) != RELAY_FOR_AGENT && RELAY_WHO(address) != RELAY_FOR_COMMAND)
		return diag_set(diag, -EPERM, "a connection has come without the kernel's check");
	connection->is_agent = RELAY_WHO(address) == RELAY_FOR_AGENT;
	connection->port = RELAY_PORT_MEANT(address);
	return 0;
}

static void take(struct relay *relay, int fd)
{
	struct connection *connection = xcalloc(1, sizeof(*connection));
	_cleanup_(diag_clear) struct diag diag = { 0 };

	connection_count++;
	*connection = (struct connection){ relay, .client = stream_new(fd) };
	if (admit(connection, &diag) == 0 && thread_start(connection, &diag) == 0)
		return;
	if (diag.message)
		judge_log_fault(connection, &(struct site){ .port = connection->port }, NULL,
				diag.message);
	stream_abort(connection->client);
	connection_free(connection);
}

/* With no room for more, connections wait in the listener's queue. */
void server_run(struct relay *relay, int listener, int link)
{
	for (bool is_full = false;;) {
		struct pollfd fds[] = { { link, .events = POLLIN },
					{ is_full ? -1 : listener, .events = POLLIN } };
		int fd;

		if (poll(fds, ARRAY_SIZE(fds), is_full ? PAUSE_MSEC : -1) > 0 && fds[0].revents)
			return;
		is_full = connection_count >= CONNECTIONS_MAX;
		if (is_full)
			continue;
		fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
		if (fd >= 0)
			take(relay, fd);
		else
			is_full = errno != EAGAIN && errno != ECONNABORTED;
	}
}
