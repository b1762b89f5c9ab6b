#include "resolver/transport.h"

#include <netinet/in.h>

#include "base/ipv4.h"
#include "base/timestamp.h"
#include "resolver/query.h"

#define CONNECTIONS_PER_SESSION 64
#define CONNECTIONS_IN_ALL 8192
#define IDLE_SECONDS 15
/* A query has one name and perhaps some options. */
#define QUERY_MAX_BYTES 2048

union address {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

struct datagram {
	int fd;
	union address from;
	socklen_t from_size;
};

/* A connection has at most one query under way, and reads the next once the reply is out. */
struct connection {
	__u64 session;
	sd_event_source *io; /* NULL once closed */
	sd_event_source *idle;
	bool busy;
	struct buf in;
	struct buf out;
};

static VEC(struct connection *) connections;

static __u64 address_session(const union address *address, bool udp)
{
	struct destination client = { .udp = udp };

	if (address->any.sa_family == AF_INET) {
		address_make_ipv4(client.address);
		memcpy(client.address + IPV4_OFFSET, &address->ipv4.sin_addr,
		       sizeof(address->ipv4.sin_addr));
		client.port = ntohs(address->ipv4.sin_port);
	} else {
		memcpy(client.address, &address->ipv6.sin6_addr, sizeof(client.address));
		client.port = ntohs(address->ipv6.sin6_port);
	}
	return query_identify(&client);
}

static void datagram_reply(void *context, const struct buf *reply)
{
	_cleanup_free_ struct datagram *datagram = context;

	if (reply)
		sendto(datagram->fd, reply->at, reply->count, MSG_DONTWAIT, &datagram->from.any,
		       datagram->from_size);
}

static int on_datagram(sd_event_source *source, int fd, uint32_t events, void *unused)
{
	struct datagram received = { .fd = fd, .from_size = sizeof(received.from) }, *datagram;
	uint8_t message[QUERY_MAX_BYTES];
	ssize_t length = recvfrom(fd, message, sizeof(message), MSG_DONTWAIT, &received.from.any,
				  &received.from_size);

	if (length < 0)
		return 0;
	datagram = xcalloc(1, sizeof(*datagram));
	*datagram = received;
	query_start(address_session(&received.from, true), true, message, length, datagram_reply,
		    datagram);
	return 0;
}

/* With a query under way, the memory stays until its reply comes. */
static void connection_close(struct connection *connection)
{
	connection->io = sd_event_source_disable_unref(connection->io);
	connection->idle = sd_event_source_disable_unref(connection->idle);
	if (connection->busy)
		return;
	vec_forget(&connections, connection);
	buf_clear(&connection->in);
	buf_clear(&connection->out);
	free(connection);
}

static void connection_reply(void *context, const struct buf *reply)
{
	struct connection *connection = context;

	connection->busy = false;
	if (!reply || !connection->io) {
		connection_close(connection);
		return;
	}
	buf_add(&connection->out, &(uint16_t){ htons(reply->count) }, NS_INT16SZ);
	buf_add(&connection->out, reply->at, reply->count);
	sd_event_source_set_io_events(connection->io, EPOLLOUT);
}

/* Reads no further than the end of one query. Returns false when the connection is over. */
static bool connection_read(struct connection *connection, int fd)
{
	_cleanup_(buf_clear) struct buf query = { 0 };
	struct buf *in = &connection->in;
	size_t whole =
		NS_INT16SZ + (in->count < NS_INT16SZ ? 0 : ns_get16((const uint8_t *)in->at));
	char block[NS_INT16SZ + QUERY_MAX_BYTES];
	ssize_t got;

	if (whole > sizeof(block) || whole == in->count)
		return false;
	got = recv(fd, block, whole - in->count, MSG_DONTWAIT);
	if (got <= 0)
		return got < 0 && errno == EAGAIN;
	buf_add(in, block, got);
	if (whole == NS_INT16SZ || in->count < whole)
		return true;

	query = *in;
	*in = (struct buf){ 0 };
	connection->busy = true;
	sd_event_source_set_io_events(connection->io, 0);
	sd_event_source_set_time_relative(connection->idle, IDLE_SECONDS * USEC_PER_SEC);
	query_start(connection->session, false, (const uint8_t *)query.at + NS_INT16SZ,
		    query.count - NS_INT16SZ, connection_reply, connection);
	return true;
}

static bool connection_write(struct connection *connection, int fd)
{
	ssize_t put =
		send(fd, connection->out.at, connection->out.count, MSG_DONTWAIT | MSG_NOSIGNAL);

	if (put < 0)
		return errno == EAGAIN;
	buf_consume(&connection->out, put);
	if (!connection->out.count)
		sd_event_source_set_io_events(connection->io, EPOLLIN);
	return true;
}

static int on_connection(sd_event_source *source, int fd, uint32_t events, void *context)
{
	struct connection *connection = context;

	if (connection->busy || !(connection->out.count ? connection_write(connection, fd) :
							  connection_read(connection, fd)))
		connection_close(connection);
	return 0;
}

static int on_idle(sd_event_source *source, uint64_t now, void *context)
{
	connection_close(context);
	return 0;
}

static int on_listener(sd_event_source *source, int listener, uint32_t events, void *unused)
{
	sd_event *loop = sd_event_source_get_event(source);
	union address from = { 0 };
	socklen_t size = sizeof(from);
	_cleanup_close_ int fd = accept4(listener, &from.any, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
	__u64 session = fd < 0 ? 0 : address_session(&from, false);
	struct connection *connection;
	size_t own = 0;

	vec_foreach(other, &connections)
		own += (*other)->session == session;
	if (!session || own >= CONNECTIONS_PER_SESSION || connections.count >= CONNECTIONS_IN_ALL)
		return 0;

	connection = xcalloc(1, sizeof(*connection));
	*connection = (struct connection){ .session = session };
	vec_push(&connections, connection);
	if (sd_event_add_time_relative(loop, &connection->idle, CLOCK_MONOTONIC,
				       IDLE_SECONDS * USEC_PER_SEC, 0, on_idle, connection) < 0 ||
	    sd_event_add_io(loop, &connection->io, fd, EPOLLIN, on_connection, connection) < 0) {
		connection_close(connection);
		return 0;
	}
	sd_event_source_set_io_fd_own(connection->io, true);
	(void)TAKE_FD(fd);
	return 0;
}

int transport_start(sd_event *loop)
{
	for (int fd = RESOLVER_FD_UDP4; fd < RESOLVER_FD_END; fd++) {
		int type, r;

		if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof(type) }) < 0)
			continue;
		r = sd_event_add_io(loop, NULL, fd, EPOLLIN,
				    type == SOCK_DGRAM ? on_datagram : on_listener, NULL);
		if (r < 0)
			return r;
	}
	return 0;
}
