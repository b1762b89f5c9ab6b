#include "daemon/dns/queries.h"

#include <resolv.h>

#include "base/ipv4.h"
#include "base/timestamp.h"
#include "rules/admissible.h"

#define QUERY_USEC (20 * USEC_PER_SEC)
/* To the resolver, a query is a session with this id. No cgroup has such an id. */
#define QUERY_ID(port) (1ULL << 63 | (port))

struct query {
	struct queries *queries;
	const struct maps *maps;
	struct host_key key;
	char *name;
	__u16 port; /* the local one */
	int replies_left;
	__u32 real[2][4];
	sd_event_source *io;
	struct timer deadline;
};

static void query_free(struct query *query)
{
	vec_forget(&query->queries->all, query);
	sd_event_source_disable_unref(query->io);
	timer_clear(&query->deadline);
	free(query->name);
	free(query);
}

/* Meanwhile the placeholder may have come to stand for another name. */
static void query_finish(void *context)
{
	struct query *query = context;
	struct host host;

	if (maps_get_host(query->maps, &query->key, &host) == 0 &&
	    streq(host.names[0].text, query->name)) {
		memcpy(host.real, query->real, sizeof(host.real));
		maps_put_host(query->maps, &host);
	}
	query_free(query);
	loop_advance_soon();
}

static int on_reply(sd_event_source *source, int fd, uint32_t events, void *context)
{
	struct query *query = context;
	char byte;

	if (recv(fd, &byte, 1, MSG_DONTWAIT) < 0 ? errno != EAGAIN : !--query->replies_left)
		query_finish(query);
	return 0;
}

static int message_send(int fd, const char *name, int type)
{
	unsigned char message[NS_PACKETSZ];
	int length = res_mkquery(ns_o_query, name, ns_c_in, type, NULL, 0, NULL, message,
				 sizeof(message));

	return length < 0 || send(fd, message, length, 0) < 0 ? -EIO : 0;
}

static int query_ask(struct query *query)
{
	_cleanup_close_ int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, { 0 } };
	socklen_t size = sizeof(address);
	struct resolver resolver;
	int r;

	if (fd < 0 || maps_get_resolver(query->maps, &resolver) < 0)
		return -errno;
	address.sin_port = htons(resolver.port);
	if (connect(fd, (struct sockaddr *)&address, size) < 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &size) < 0)
		return -errno;
	query->port = ntohs(address.sin_port);
	query->replies_left = 2;
	r = message_send(fd, query->name, ns_t_a) ?: message_send(fd, query->name, ns_t_aaaa);
	r = r ?: loop_watch(&query->io, TAKE_FD(fd), EPOLLIN, on_reply, query);
	timer_within(&query->deadline, QUERY_USEC, query_finish, query);
	return r;
}

bool queries_include(const struct queries *queries, const struct session *session,
		     const __u8 *placeholder)
{
	vec_foreach(query, &queries->all)
		if ((*query)->key.session == session->entry.id &&
		    memcmp((*query)->key.address, placeholder, sizeof((*query)->key.address)) == 0)
			return true;
	return false;
}

void queries_start(struct queries *queries, const struct session *session, const __u8 *placeholder,
		   const char *name)
{
	struct query *query;

	if (!address_is_placeholder(placeholder) || queries_include(queries, session, placeholder))
		return;
	query = xcalloc(1, sizeof(*query));
	*query = (struct query){ queries, session->sessions->maps, .key.session = session->entry.id,
				 .name = xstrdup(name) };
	memcpy(query->key.address, placeholder, sizeof(query->key.address));
	vec_push(&queries->all, query);
	if (query_ask(query) < 0)
		query_free(query);
}

/* The client cannot choose among the addresses, so it gets one that has a route. */
static bool address_is_routed(const __u8 *address)
{
	struct sockaddr_in6 ipv6 = { .sin6_family = AF_INET6, .sin6_port = htons(1) };
	struct sockaddr_in ipv4 = { .sin_family = AF_INET, .sin_port = htons(1) };
	bool is_ipv4 = address_is_ipv4(address);
	_cleanup_close_ int fd = socket(is_ipv4 ? AF_INET : AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	memcpy(&ipv6.sin6_addr, address, sizeof(ipv6.sin6_addr));
	memcpy(&ipv4.sin_addr, address + IPV4_OFFSET, sizeof(ipv4.sin_addr));
	return fd >= 0 && (is_ipv4 ? connect(fd, (struct sockaddr *)&ipv4, sizeof(ipv4)) :
				     connect(fd, (struct sockaddr *)&ipv6, sizeof(ipv6))) == 0;
}

static void query_take_addresses(struct query *query, const struct lookup *lookup)
{
	struct ifaddrs *interfaces;

	if (getifaddrs(&interfaces) < 0)
		return;
	for (size_t i = 0; i < lookup->address_count && i < LOOKUP_MAX_ADDRESSES; i++) {
		const __u8 *address = lookup->addresses[i];
		__u32 *real = query->real[!address_is_ipv4(address)];

		if (!(real[0] | real[3]) && address_is_admissible(address, interfaces) &&
		    address_is_routed(address))
			memcpy(real, address, sizeof(query->real[0]));
	}
	freeifaddrs(interfaces);
}

bool queries_take_lookup(struct queries *queries, struct lookup *lookup)
{
	vec_foreach(entry, &queries->all) {
		struct query *query = *entry;

		if (lookup->call == LOOKUP_IDENTIFY) {
			if (!lookup->client.udp || lookup->client.port != query->port ||
			    memcmp(lookup->client.address, ipv4_loopback, 16) != 0)
				continue;
			lookup->session = QUERY_ID(query->port);
			return true;
		}
		if (lookup->session != QUERY_ID(query->port))
			continue;
		lookup->allowed = lookup->has_rule = streq(lookup->name, query->name);
		if (lookup->allowed && lookup->call == LOOKUP_ADMIT)
			query_take_addresses(query, lookup);
		lookup->address_count = 0;
		return true;
	}
	return false;
}

void queries_cancel(struct queries *queries, const struct session *session)
{
	for (size_t i = queries->all.count; i--;)
		if (queries->all.at[i]->key.session == session->entry.id)
			query_free(queries->all.at[i]);
}
