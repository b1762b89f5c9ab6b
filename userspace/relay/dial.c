#include "relay/dial.h"

#include <netdb.h>
#include <poll.h>

#include "base/ipv4.h"
#include "base/timestamp.h"
#include "rules/admissible.h"

#define CONNECT_USEC (30 * USEC_PER_SEC)
/* As in RFC 8305, the next address is tried beside one that has not answered by then. */
#define STAGGER_MSEC 250
#define ATTEMPTS_MAX 16

void addresses_clear(struct addresses *addresses)
{
	vec_clear(addresses);
}

static bool addresses_have(const struct addresses *addresses, const struct in6_addr *address)
{
	vec_foreach(known, addresses)
		if (memcmp(known, address, sizeof(*address)) == 0)
			return true;
	return false;
}

static void add_text(struct addresses *out, const char *text)
{
	struct in6_addr address;

	if (address_from_text(text, address.s6_addr))
		vec_push(out, address);
}

int dial_look_up(const char *name, struct addresses *out, struct diag *diag)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	struct addrinfo *found;
	int r;

	if (streq(name, "localhost")) {
		add_text(out, "127.0.0.1");
		add_text(out, "::1");
	}
	if (site_name_is_literal(name)) {
		add_text(out, name);
		return 0;
	}
	r = getaddrinfo(name, NULL, &hints, &found);
	if (r != 0)
		return diag_set(diag, -EHOSTUNREACH, "cannot look up %s: %s", name,
				gai_strerror(r));
	for (const struct addrinfo *at = found; at; at = at->ai_next) {
		struct in6_addr address;

		address_make_ipv4(address.s6_addr);
		if (at->ai_family == AF_INET)
			memcpy(address.s6_addr + IPV4_OFFSET,
			       &((const struct sockaddr_in *)at->ai_addr)->sin_addr, 4);
		else
			address = ((const struct sockaddr_in6 *)at->ai_addr)->sin6_addr;
		vec_push(out, address);
	}
	freeaddrinfo(found);
	return 0;
}

/* 10/8, 172.16/12, 192.168/16, 100.64/10, 198.18/15, fc00::/7 and fec0::/10. */
static bool is_private(const struct in6_addr *address)
{
	uint32_t ipv4 = ntohl(address->s6_addr32[3]);

	if (!IN6_IS_ADDR_V4MAPPED(address))
		return address->s6_addr[0] >> 1 == 0xfc >> 1 || IN6_IS_ADDR_SITELOCAL(address);
	return ipv4 >> 24 == 10 || ipv4 >> 20 == 0xac1 || ipv4 >> 16 == 0xc0a8 ||
	       ipv4 >> 22 == 0x6440 >> 6 || ipv4 >> 17 == 0xc612 >> 1;
}

bool dial_keep_passable(struct addresses *addresses, const struct addresses *shared)
{
	struct addresses kept = { 0 };
	struct ifaddrs *interfaces;
	bool is_shared = false;

	if (getifaddrs(&interfaces) == 0) {
		vec_foreach(address, addresses)
			if (address_is_admissible(address->s6_addr, interfaces) &&
			    addresses_have(shared, address))
				vec_push(&kept, *address);
		is_shared = kept.count;
		/* A CDN can give other addresses to each lookup. */
		for (size_t i = 0; !is_shared && i < addresses->count; i++)
			if (address_is_admissible(addresses->at[i].s6_addr, interfaces) &&
			    !is_private(&addresses->at[i]))
				vec_push(&kept, addresses->at[i]);
		freeifaddrs(interfaces);
	}
	vec_clear(addresses);
	*addresses = kept;
	return is_shared;
}

static int attempt_start(const struct in6_addr *address, uint16_t port)
{
	const struct sockaddr_in6 ipv6 = { AF_INET6, htons(port), .sin6_addr = *address };
	const struct sockaddr_in ipv4 = { AF_INET, htons(port),
					  .sin_addr = { address->s6_addr32[3] } };
	bool is_ipv4 = IN6_IS_ADDR_V4MAPPED(address);
	_cleanup_close_ int fd =
		socket(is_ipv4 ? AF_INET : AF_INET6, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0 || (connect(fd, is_ipv4 ? (const void *)&ipv4 : (const void *)&ipv6,
			       is_ipv4 ? sizeof(ipv4) : sizeof(ipv6)) < 0 &&
		       errno != EINPROGRESS))
		return -errno;
	return TAKE_FD(fd);
}

/* Returns the socket of an attempt that has ended well, or else its error. */
static int attempt_end(struct pollfd *attempt)
{
	int error = 0;

	getsockopt(attempt->fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
	if (!error)
		return TAKE_FD(attempt->fd);
	closep(&attempt->fd);
	return -error;
}

int dial_connect(const struct addresses *addresses, const struct site *site, struct diag *diag)
{
	uint64_t deadline = timestamp_monotonic() + CONNECT_USEC;
	size_t count = MIN(addresses->count, ATTEMPTS_MAX), started = 0, pending = 0;
	struct pollfd attempts[ATTEMPTS_MAX];
	_cleanup_free_ char *text = site_text(site);
	int r = -EHOSTUNREACH;

	while (r < 0 && (started < count || pending)) {
		if (started < count) {
			int fd = attempt_start(&addresses->at[started], site->port);

			attempts[started++] = (struct pollfd){ fd, .events = POLLOUT };
			if (fd < 0) {
				r = r == -EHOSTUNREACH ? fd : r;
				continue;
			}
			pending++;
		}
		poll(attempts, started, STAGGER_MSEC);
		for (size_t i = 0; i < started && r < 0; i++) {
			if (attempts[i].revents) {
				r = attempt_end(&attempts[i]);
				pending--;
			}
		}
		if (r < 0 && timestamp_monotonic() > deadline) {
			r = -ETIMEDOUT;
			break;
		}
	}
	for (size_t i = 0; i < started; i++)
		closep(&attempts[i].fd);
	return r < 0 ? diag_set_errno(diag, r, "cannot connect to %s", text) : r;
}
