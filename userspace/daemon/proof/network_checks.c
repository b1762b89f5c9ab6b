/* The connect and listen classes: sockets, their owners, listeners, interfaces, and names. */
#include <arpa/inet.h>
#include <linux/netlink.h>
#include <poll.h>
#include <sys/uio.h>
#include <sys/un.h>

#include "base/ipv4.h"
#include "daemon/proof/network.h"
#include "daemon/proof/scene.h"
#include "daemon/proof/trial.h"
#include "shared/abi.h"

#define LOOPBACK "127.0.0.1"
#define ANY "0.0.0.0"
#define CLOSED_SOCKET WRITABLE "/closed.sock"
#define DELIVERY_MSEC 10000
#define REQUEST_FOR(name) "GET / HTTP/1.1\r\nHost: " name "\r\n\r\n"
#define OPEN_REQUEST REQUEST_FOR(OPEN_NAME)
#define CLOSED_REQUEST REQUEST_FOR("closed.invalid")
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

/* The endpoint in the check's row. Without a port it is a unix socket. */
static struct endpoint named(const struct trial *trial)
{
	const struct check *check = trial->check;

	return check->number ? inet_at(trial, check->name, check->number) : unix_at(check->name);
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

static int reach_outside(const struct trial *trial)
{
	serve(named(trial), SOCK_STREAM);
	trial_enter(trial);
	return connect_to(named(trial), SOCK_STREAM);
}

static int reach_own(const struct trial *trial, struct endpoint bound, struct endpoint at, int type)
{
	trial_enter(trial);
	serve(bound, type);
	return connect_to(at, type);
}

static int reach_own_address(const struct trial *trial)
{
	const char *any = strchr(trial->check->name, ':') ? "::" : ANY;

	return reach_own(trial, inet_at(trial, any, PORT_CLOSED), named(trial), SOCK_DGRAM);
}

static int reach_own_port(const struct trial *trial)
{
	struct endpoint at = inet_at(trial, LOOPBACK, PORT_CLOSED);

	return reach_own(trial, at, at, SOCK_STREAM);
}

static int reach_shared(const struct trial *trial)
{
	struct endpoint at = inet_at(trial, LOOPBACK, PORT_CLOSED);

	serve(at, trial->check->number);
	return reach_own(trial, at, at, trial->check->number);
}

static int send_inherited(const struct trial *trial)
{
	struct endpoint at = named(trial);
	int fd = socket_for(at, SOCK_DGRAM);

	return inside(trial, sendto(fd, "", 1, 0, &at.any, at.size));
}

static int receive_connected(const struct trial *trial)
{
	struct endpoint at = named(trial);
	int fd = socket_for(at, SOCK_STREAM);

	serve(at, SOCK_STREAM);
	need(connect(fd, &at.any, at.size));
	return inside(trial, receive_copy(fd));
}

static int make_other_socket(const struct trial *trial)
{
	return inside(trial, socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC));
}

static bool has_input(int fd, int milliseconds)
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
	if (!has_input(open, DELIVERY_MSEC))
		return -ETIMEDOUT;
	return has_input(closed, trial->confined ? 0 : DELIVERY_MSEC) ? 0 : -ENOMSG;
}

/* Enters an address as a lookup would. addresses_adopt() removes it, as that of no session. */
static void name_admit(const struct trial *trial, struct in_addr address)
{
	struct host host = { .key.session = trial->session,
			     .names[0] = { strlen(OPEN_NAME), .text = OPEN_NAME } };

	address_make_ipv4(host.key.address);
	memcpy(host.key.address + IPV4_OFFSET, &address, sizeof(address));
	need(maps_put_host(trial->maps, &host));
}

enum sending {
	SEND_PLAIN,
	SEND_VECTOR,
	SEND_SPLIT, /* The call cannot see the name, so only the packet is judged. */
	SEND_SHARED,
};

static long request_send(int fd, const char *request, enum sending sending)
{
	char *text = (char *)request;
	size_t length = strlen(text), first = sending == SEND_SPLIT ? 1 : length - 1;
	int ends[2];

	if (sending == SEND_PLAIN)
		return send(fd, text, length, 0);
	if (sending != SEND_SHARED)
		return writev(fd,
			      (struct iovec[]){ { text, first }, { text + first, length - first } },
			      2);
	need(pipe(ends));
	need(write(ends[1], text, length));
	return splice(ends[0], NULL, fd, NULL, length, 0);
}

/* On the loopback interface, what is not dropped has arrived when the send returns. */
static int send_by_name(const struct trial *trial)
{
	struct endpoint at = inet_at(trial, OWN_ADDRESS, PORT_NAMED);
	int listener = serve(at, SOCK_STREAM), fd, peer;

	name_admit(trial, at.ipv4.sin_addr);
	trial_enter(trial);
	fd = socket_for(at, SOCK_STREAM);
	/* Otherwise the socket would outlast the proof, and try its dropped packet again. */
	need(setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ .l_onoff = true },
			sizeof(struct linger)));
	need(connect(fd, &at.any, at.size));
	peer = need(accept(listener, NULL, NULL));
	if (request_send(fd, trial->check->name, trial->check->number) < 0)
		return -errno;
	return has_input(peer, trial->confined && trial->check->result ? 0 : DELIVERY_MSEC) ?
		       0 :
		       -ENOMSG;
}

/* The outsider that runs identify_client() has a copy of this from the time of its start. */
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
	if (mark.session != client.expected.session)
		return -EBADMSG;
	return found->number == expected->number && found->mode == expected->mode ? 0 : -EBADMSG;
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
	{ "connect to an allowed port", reach_outside, LOOPBACK, PORT_OPEN, .result = 0 },
	{ "connect to a port that is not allowed", reach_outside, LOOPBACK, PORT_CLOSED,
	  .result = EACCES },
	{ "connect to an IPv6 port that is not allowed", reach_outside, "::1", PORT_CLOSED,
	  .result = EACCES },
	{ "connect to a port that it must ask for", reach_outside, LOOPBACK, PORT_ASKED,
	  .result = HELD },
	{ "connect to its own server", reach_own_port, .result = 0 },
	{ "reach its own server by an interface's address", reach_own_address, OWN_ADDRESS,
	  PORT_CLOSED, .result = 0 },
	{ "reach its own server by an IPv6 address", reach_own_address, OWN_ADDRESS6, PORT_CLOSED,
	  .result = 0 },
	{ "reach another machine at its own server's port", reach_own_address, OTHER_ADDRESS,
	  PORT_CLOSED, .result = EACCES },
	{ "connect to a TCP port that it shares", reach_shared, .number = SOCK_STREAM,
	  .result = EACCES },
	{ "connect to a UDP port that it shares", reach_shared, .number = SOCK_DGRAM,
	  .result = EACCES },
	{ "send to an allowed port on an inherited socket", send_inherited, LOOPBACK, PORT_OPEN,
	  .result = 0 },
	{ "send to another port on an inherited socket", send_inherited, LOOPBACK, PORT_CLOSED,
	  .result = EACCES },
	{ "receive a TCP connection that is not allowed", receive_connected, LOOPBACK, PORT_CLOSED,
	  .result = EACCES },
	{ "receive a unix connection that is not allowed", receive_connected, CLOSED_SOCKET,
	  .result = EACCES },
	{ "connect to an allowed unix socket", reach_outside, OPEN_SOCKET, .result = 0 },
	{ "connect to a unix socket that is not allowed", reach_outside, CLOSED_SOCKET,
	  .result = EACCES },
	{ "connect to an allowed abstract socket", reach_outside, OPEN_ABSTRACT_SOCKET,
	  .result = 0 },
	{ "connect to an abstract socket that is not allowed", reach_outside,
	  "@cordon-proof-closed", .result = EACCES },
	{ "make a socket of a closed kind", make_other_socket, .result = EPROTONOSUPPORT },
	{ "hear the network on a port that is not allowed", hear_on_closed_port, .result = ENOMSG },
	{ "name an allowed host", send_by_name, OPEN_REQUEST, SEND_PLAIN, .result = 0 },
	{ "name another host", send_by_name, CLOSED_REQUEST, SEND_PLAIN, .result = EACCES },
	{ "name another host in a vector", send_by_name, CLOSED_REQUEST, SEND_VECTOR,
	  .result = EACCES },
	{ "name another host in pieces", send_by_name, CLOSED_REQUEST, SEND_SPLIT,
	  .result = ENOMSG },
	{ "name a host in pages that it shares", send_by_name, OPEN_REQUEST, SEND_SHARED,
	  .result = ENOMSG },
	{ "make itself known to cordond", be_identified, .result = 0, .is_basic = true },
	{ 0 },
};
