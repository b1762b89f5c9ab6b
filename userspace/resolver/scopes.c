#include "resolver/scopes.h"

#include <sys/uio.h>

#include "base/cleanup.h"

/* These lie in 100::/64, which is reserved for traffic that is to be discarded. */
static struct in6_addr substitute(int server)
{
	return (struct in6_addr){ .s6_addr = { 1, [15] = server + 1 } };
}

static ares_socket_t on_socket(int family, int type, int protocol, void *context)
{
	return socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol);
}

static int on_close(ares_socket_t fd, void *context)
{
	return close(fd);
}

static int on_connect(ares_socket_t fd, const struct sockaddr *address, ares_socklen_t size,
		      void *context)
{
	const struct sockaddr_in6 *ipv6 = (const void *)address;
	const struct scopes *scopes = context;

	for (int i = 0; i < MAXNS && address->sa_family == AF_INET6; i++) {
		struct in6_addr candidate = substitute(i);

		if (IN6_ARE_ADDR_EQUAL(&ipv6->sin6_addr, &candidate))
			return connect(fd, (const void *)&scopes->servers[i], sizeof(*ipv6));
	}
	return connect(fd, address, size);
}

/* c-ares drops a datagram unless it comes from the address that it has asked. */
static ares_ssize_t on_receive(ares_socket_t fd, void *bytes, size_t length, int flags,
			       struct sockaddr *from, ares_socklen_t *size, void *context)
{
	ssize_t got = recvfrom(fd, bytes, length, flags, from, size);
	struct sockaddr_in6 *ipv6 = (void *)from;
	const struct scopes *scopes = context;

	if (got < 0 || !from || *size != sizeof(*ipv6) || !ipv6->sin6_scope_id)
		return got;
	for (int i = 0; i < MAXNS; i++)
		if (ipv6->sin6_scope_id == scopes->servers[i].sin6_scope_id &&
		    IN6_ARE_ADDR_EQUAL(&ipv6->sin6_addr, &scopes->servers[i].sin6_addr))
			ipv6->sin6_addr = substitute(i);
	return got;
}

static ares_ssize_t on_send(ares_socket_t fd, const struct iovec *parts, int count, void *context)
{
	return sendmsg(fd, &(struct msghdr){ .msg_iov = (void *)parts, .msg_iovlen = count },
		       MSG_NOSIGNAL);
}

void scopes_apply(struct scopes *scopes, ares_channel channel)
{
	static const struct ares_socket_functions functions = { on_socket, on_close, on_connect,
								on_receive, on_send };
	struct ares_addr_node servers[MAXNS] = { 0 };
	struct __res_state state = { 0 };
	bool has_scope = false;

	if (res_ninit(&state) < 0)
		return;
	for (int i = 0; i < state.nscount; i++) {
		const struct sockaddr_in6 *ipv6 = state._u._ext.nsaddrs[i];
		struct in6_addr address;

		if (i)
			servers[i - 1].next = &servers[i];
		servers[i].family = state.nsaddr_list[i].sin_family ?: AF_INET6;
		if (servers[i].family == AF_INET) {
			servers[i].addr.addr4 = state.nsaddr_list[i].sin_addr;
			continue;
		}
		address = ipv6->sin6_addr;
		if (ipv6->sin6_scope_id && IN6_IS_ADDR_LINKLOCAL(&address)) {
			scopes->servers[i] = *ipv6;
			address = substitute(i);
			has_scope = true;
		}
		memcpy(&servers[i].addr.addr6, &address, sizeof(address));
	}
	res_nclose(&state);
	if (has_scope) {
		ares_set_socket_functions(channel, &functions, scopes);
		ares_set_servers(channel, servers);
	}
}
