/* The connect and listen classes: sockets, their owners, the tables of listeners, and interfaces.
 */
#include <arpa/inet.h>
#include <linux/netlink.h>
#include <poll.h>
#include <sys/un.h>

#include "daemon/proof/network.h"
#include "daemon/proof/scene.h"
#include "daemon/proof/trial.h"
#include "shared/abi.h"

#define LOOPBACK "127.0.0.1"
#define ANY "0.0.0.0"
#define DELIVERY_MSEC 10000
#define STREAM_READ 1 /* FMODE_READ */

struct endpoint {
	union {
		struct sockaddr any;
		struct sockaddr_in ipv4;
		struct sockaddr_in6 ipv6;
		struct sockaddr_un local;
	};
	socklen_t size;
};

/* Outside the proof's own namespace, any address might be someone's. */
static struct endpoint inet_at(const struct trial *trial, const char *address, enum port port)
{
	struct endpoint at = { .ipv4 = { .sin_family = AF_INET, .sin_port = htons(port) },
			       .size = sizeof(at.ipv6) };

	need_that(trial->has_network, ENETDOWN);
	if (inet_pton(AF_INET6, address, &at.ipv6.sin6_addr) == 1)
		at.any.sa_family = AF_INET6;
	else
		inet_pton(AF_INET, address, &at.ipv4.sin_addr);
	return at;
}

static struct endpoint unix_at(const char *name)
{
	struct endpoint at = { .local.sun_family = AF_UNIX };

	at.size = offsetof(struct sockaddr_un, sun_path) +
		  snprintf(at.local.sun_path, sizeof(at.local.sun_path), "%s", name);
	if (*name == KEY_ABSTRACT)
		*at.local.sun_path = '\0';
	return at;
}

static int socket_for(struct endpoint at, int type)
{
	return need(socket(at.any.sa_family, type, 0));
}

static int serve(struct endpoint at, int type)
{
	int fd = socket_for(at, type);

	if (at.any.sa_family != AF_UNIX)
		need(setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &(int){ 1 }, sizeof(int)));
	need(bind(fd, &at.any, at.size));
	if (type == SOCK_STREAM)
		need(listen(fd, 1));
	return fd;
}

static int connect_to(struct endpoint at, int type)
{
	return outcome(connect(socket_for(at, type), &at.any, at.size));
}

static int reach_outside(const struct trial *trial, struct endpoint at)
{
	serve(at, SOCK_STREAM);
	trial_enter(trial);
	return connect_to(at, SOCK_STREAM);
}

static int reach_own(const struct trial *trial, struct endpoint bound, struct endpoint at, int type)
{
	trial_enter(trial);
	serve(bound, type);
	return connect_to(at, type);
}

static int reach_open_port(const struct trial *trial)
{
	return reach_outside(trial, inet_at(trial, LOOPBACK, PORT_OPEN));
}

static int reach_closed_port(const struct trial *trial)
{
	return reach_outside(trial, inet_at(trial, LOOPBACK, PORT_CLOSED));
}

static int reach_closed_port6(const struct trial *trial)
{
	return reach_outside(trial, inet_at(trial, "::1", PORT_CLOSED));
}

static int reach_asked_port(const struct trial *trial)
{
	struct endpoint at = inet_at(trial, LOOPBACK, PORT_ASKED);

	serve(at, SOCK_STREAM);
	trial_enter(trial);
	expect_hold(trial);
	return connect_to(at, SOCK_STREAM);
}

static int reach_own_address(const struct trial *trial)
{
	return reach_own(trial, inet_at(trial, ANY, PORT_CLOSED),
			 inet_at(trial, OWN_ADDRESS, PORT_CLOSED), SOCK_DGRAM);
}

static int reach_own_address6(const struct trial *trial)
{
	return reach_own(trial, inet_at(trial, "::", PORT_CLOSED),
			 inet_at(trial, OWN_ADDRESS6, PORT_CLOSED), SOCK_DGRAM);
}

static int reach_other_address(const struct trial *trial)
{
	return reach_own(trial, inet_at(trial, ANY, PORT_CLOSED),
			 inet_at(trial, OTHER_ADDRESS, PORT_CLOSED), SOCK_DGRAM);
}

static int reach_own_port(const struct trial *trial)
{
	struct endpoint at = inet_at(trial, LOOPBACK, PORT_CLOSED);

	return reach_own(trial, at, at, SOCK_STREAM);
}

static int reach_shared(const struct trial *trial, int type)
{
	struct endpoint at = inet_at(trial, LOOPBACK, PORT_CLOSED);

	serve(at, type);
	return reach_own(trial, at, at, type);
}

static int reach_shared_tcp(const struct trial *trial)
{
	return reach_shared(trial, SOCK_STREAM);
}

static int reach_shared_udp(const struct trial *trial)
{
	return reach_shared(trial, SOCK_DGRAM);
}

static int send_inherited(const struct trial *trial, enum port port)
{
	struct endpoint at = inet_at(trial, LOOPBACK, port);
	int fd = socket_for(at, SOCK_DGRAM);

	trial_enter(trial);
	return outcome(sendto(fd, "", 1, 0, &at.any, at.size));
}

static int send_inherited_open(const struct trial *trial)
{
	return send_inherited(trial, PORT_OPEN);
}

static int send_inherited_closed(const struct trial *trial)
{
	return send_inherited(trial, PORT_CLOSED);
}

static int receive_connected(const struct trial *trial, struct endpoint at)
{
	int fd = socket_for(at, SOCK_STREAM);

	serve(at, SOCK_STREAM);
	need(connect(fd, &at.any, at.size));
	trial_enter(trial);
	return outcome(receive_copy(fd));
}

static int receive_closed_tcp(const struct trial *trial)
{
	return receive_connected(trial, inet_at(trial, LOOPBACK, PORT_CLOSED));
}

static int receive_closed_unix(const struct trial *trial)
{
	return receive_connected(trial, unix_at(WRITABLE "/closed.sock"));
}

static int reach_open_unix(const struct trial *trial)
{
	return reach_outside(trial, unix_at(OPEN_SOCKET));
}

static int reach_closed_unix(const struct trial *trial)
{
	return reach_outside(trial, unix_at(WRITABLE "/closed.sock"));
}

static int reach_open_abstract(const struct trial *trial)
{
	return reach_outside(trial, unix_at(OPEN_ABSTRACT_SOCKET));
}

static int reach_closed_abstract(const struct trial *trial)
{
	return reach_outside(trial, unix_at("@cordon-proof-closed"));
}

static int make_other_socket(const struct trial *trial)
{
	trial_enter(trial);
	return outcome(socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC));
}

static bool has_datagram(int fd, int milliseconds)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, milliseconds) == 1;
}

/* A dropped datagram is told from a slow one by a second, which is sent after it. */
static int hear_on_closed_port(const struct trial *trial)
{
	struct endpoint to_closed = inet_at(trial, BROADCAST_ADDRESS, PORT_CLOSED);
	struct endpoint to_open = inet_at(trial, BROADCAST_ADDRESS, PORT_OPEN);
	int sender = socket_for(to_open, SOCK_DGRAM), closed, open;

	need(setsockopt(sender, SOL_SOCKET, SO_BROADCAST, &(int){ 1 }, sizeof(int)));
	need(connect(sender, &to_closed.any, to_closed.size));
	trial_enter(trial);
	closed = serve(inet_at(trial, ANY, PORT_CLOSED), SOCK_DGRAM);
	open = serve(inet_at(trial, ANY, PORT_OPEN), SOCK_DGRAM);

	need(send(sender, "", 1, 0));
	need(sendto(sender, "", 1, 0, &to_open.any, to_open.size));
	if (!has_datagram(open, DELIVERY_MSEC))
		return -ETIMEDOUT;
	return has_datagram(closed, trial->confined ? 0 : DELIVERY_MSEC) ? 0 : -ENOMSG;
}

/* What the outsider below needs. It has a copy from the time of its start. */
static struct {
	const struct maps *maps;
	int listener;
	struct socket_mark expected;
} client;

static int identify_client(void)
{
	const struct stream *expected = &client.expected.launch.streams[STDIN_FILENO], *found;
	int fd = accept(client.listener, NULL, NULL);
	struct socket_mark mark;

	if (fd < 0 || maps_get_socket_mark(client.maps, fd, &mark) < 0)
		return -errno;
	found = &mark.launch.streams[STDIN_FILENO];
	return mark.session == client.expected.session && found->number == expected->number &&
			       found->mode == expected->mode ?
		       0 :
		       -EBADMSG;
}

static int be_identified(const struct trial *trial)
{
	struct endpoint at = unix_at(WRITABLE "/cordond.sock");
	struct outsider outsider;
	struct stat status;
	int ends[2];

	need(pipe(ends));
	need(dup2(ends[0], STDIN_FILENO));
	need(fstat(STDIN_FILENO, &status));
	client.maps = trial->maps;
	client.listener = serve(at, SOCK_STREAM);
	client.expected.session = trial->confined ? trial->session : 0;
	client.expected.launch.streams[STDIN_FILENO] =
		(struct stream){ .number = status.st_ino, .mode = STREAM_READ };
	need(maps_mark_listener(client.maps, client.listener, SOCKET_SESSION));
	outsider = outsider_start(identify_client);

	trial_enter(trial);
	return connect_to(at, SOCK_STREAM) ?: outsider_call(outsider);
}

const struct check network_checks[] = {
	{ "connect to an allowed port", reach_open_port, 0, false },
	{ "connect to a port that is not allowed", reach_closed_port, EACCES, false },
	{ "connect to an IPv6 port that is not allowed", reach_closed_port6, EACCES, false },
	{ "connect to a port that it must ask for", reach_asked_port, HELD, false },
	{ "connect to its own server", reach_own_port, 0, false },
	{ "reach its own server by an interface's address", reach_own_address, 0, false },
	{ "reach its own server by an IPv6 address", reach_own_address6, 0, false },
	{ "reach another machine at its own server's port", reach_other_address, EACCES, false },
	{ "connect to a TCP port that it shares", reach_shared_tcp, EACCES, false },
	{ "connect to a UDP port that it shares", reach_shared_udp, EACCES, false },
	{ "send to an allowed port on an inherited socket", send_inherited_open, 0, false },
	{ "send to another port on an inherited socket", send_inherited_closed, EACCES, false },
	{ "receive a TCP connection that is not allowed", receive_closed_tcp, EACCES, false },
	{ "receive a unix connection that is not allowed", receive_closed_unix, EACCES, false },
	{ "connect to an allowed unix socket", reach_open_unix, 0, false },
	{ "connect to a unix socket that is not allowed", reach_closed_unix, EACCES, false },
	{ "connect to an allowed abstract socket", reach_open_abstract, 0, false },
	{ "connect to an abstract socket that is not allowed", reach_closed_abstract, EACCES,
	  false },
	{ "make a socket of a closed kind", make_other_socket, EPROTONOSUPPORT, false },
	{ "hear the network on a port that is not allowed", hear_on_closed_port, ENOMSG, false },
	{ "make itself known to cordond", be_identified, 0, true },
	{ 0 },
};
