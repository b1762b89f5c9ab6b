#include "daemon/dns/approved.h"

#include <resolv.h>

#include "base/ipv4.h"
#include "base/timestamp.h"
#include "daemon/dns/address.h"

#define CHASE_USEC (20 * USEC_PER_SEC)
/* Stands for a session to the resolver. No cgroup has such an id. */
#define CHASE_ID(port) (1ULL << 63 | (port))

struct chase {
	struct hosted *hosted;
	struct host_key key;
	char *name;
	__u16 port; /* the local one */
	int replies_left;
	__u32 real[2][4];
	sd_event_source *io;
	sd_event_source *deadline;
};

static void chase_free(struct chase *chase)
{
	vec_forget(&chase->hosted->daemon->chases, chase);
	sd_event_source_disable_unref(chase->io);
	sd_event_source_disable_unref(chase->deadline);
	free(chase->name);
	free(chase);
}

/* Meanwhile the placeholder may have come to stand for another name. */
static void chase_finish(struct chase *chase)
{
	struct daemon *daemon = chase->hosted->daemon;
	struct host host;

	if (bpf_map_lookup_elem(daemon->maps.hosts, &chase->key, &host) == 0 &&
	    streq(host.names[0].text, chase->name)) {
		memcpy(host.real, chase->real, sizeof(host.real));
		bpf_map_update_elem(daemon->maps.hosts, &chase->key, &host, BPF_EXIST);
	}
	chase_free(chase);
	daemon_advance_soon(daemon);
}

static int on_reply(sd_event_source *source, int fd, uint32_t events, void *context)
{
	struct chase *chase = context;
	char byte;

	if (recv(fd, &byte, 1, MSG_DONTWAIT) < 0 ? errno != EAGAIN : !--chase->replies_left)
		chase_finish(chase);
	return 0;
}

static int on_deadline(sd_event_source *source, uint64_t due, void *context)
{
	chase_finish(context);
	return 0;
}

static int query_send(int fd, const char *name, int type)
{
	unsigned char message[NS_PACKETSZ];
	int length = res_mkquery(ns_o_query, name, ns_c_in, type, NULL, 0, NULL, message,
				 sizeof(message));

	return length < 0 || send(fd, message, length, 0) < 0 ? -EIO : 0;
}

static int chase_ask(struct chase *chase)
{
	_cleanup_close_ int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, { 0 } };
	struct daemon *daemon = chase->hosted->daemon;
	socklen_t size = sizeof(address);
	struct resolver resolver;
	int r;

	if (fd < 0 || bpf_map_lookup_elem(daemon->maps.resolvers, &(__u32){ 0 }, &resolver) < 0)
		return -errno;
	address.sin_port = htons(resolver.port);
	if (connect(fd, (struct sockaddr *)&address, size) < 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &size) < 0)
		return -errno;
	chase->port = ntohs(address.sin_port);
	chase->replies_left = 2;
	r = query_send(fd, chase->name, ns_t_a) ?: query_send(fd, chase->name, ns_t_aaaa);
	r = r ?: sd_event_add_io(daemon->loop, &chase->io, fd, EPOLLIN, on_reply, chase);
	if (r < 0)
		return r;
	(void)TAKE_FD(fd);
	daemon_set_timer(daemon, &chase->deadline, timestamp_boot() + CHASE_USEC, on_deadline,
			 chase);
	return sd_event_source_set_io_fd_own(chase->io, true);
}

bool chase_is_running(const struct hosted *hosted, const __u8 *placeholder)
{
	vec_foreach(chase, &hosted->daemon->chases)
		if ((*chase)->hosted == hosted &&
		    memcmp((*chase)->key.address, placeholder, sizeof((*chase)->key.address)) == 0)
			return true;
	return false;
}

void chase_start(struct hosted *hosted, const __u8 *placeholder, const char *name)
{
	struct chase *chase;

	if (!address_is_placeholder(placeholder) || chase_is_running(hosted, placeholder))
		return;
	chase = xcalloc(1, sizeof(*chase));
	*chase = (struct chase){ hosted, .key.session = hosted->kernel.id, .name = xstrdup(name) };
	memcpy(chase->key.address, placeholder, sizeof(chase->key.address));
	vec_push(&hosted->daemon->chases, chase);
	if (chase_ask(chase) < 0)
		chase_free(chase);
}

void chase_allowed_names(struct hosted *hosted)
{
	struct host host;

	vec_foreach(key, &hosted->admissions.placeholders)
		if (bpf_map_lookup_elem(hosted->daemon->maps.hosts, key, &host) == 0 &&
		    !host.real[0][3] && !host.real[1][0] &&
		    admissions_standing(hosted, host.names[0].text).allowed)
			chase_start(hosted, key->address, host.names[0].text);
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

static void chase_take_addresses(struct chase *chase, const struct lookup *lookup)
{
	struct ifaddrs *interfaces;

	if (getifaddrs(&interfaces) < 0)
		return;
	for (size_t i = 0; i < lookup->address_count && i < LOOKUP_MAX_ADDRESSES; i++) {
		const __u8 *address = lookup->addresses[i];
		__u32 *real = chase->real[!address_is_ipv4(address)];

		if (!(real[0] | real[3]) && address_is_admissible(address, interfaces) &&
		    address_is_routed(address))
			memcpy(real, address, sizeof(chase->real[0]));
	}
	freeifaddrs(interfaces);
}

bool chase_take_lookup(struct daemon *daemon, struct lookup *lookup)
{
	vec_foreach(entry, &daemon->chases) {
		struct chase *chase = *entry;

		if (lookup->call == LOOKUP_IDENTIFY) {
			if (!lookup->client.udp || lookup->client.port != chase->port ||
			    memcmp(lookup->client.address, ipv4_loopback, sizeof(ipv4_loopback)) !=
				    0)
				continue;
			lookup->session = CHASE_ID(chase->port);
			return true;
		}
		if (lookup->session != CHASE_ID(chase->port))
			continue;
		lookup->allowed = lookup->has_rule = streq(lookup->name, chase->name);
		if (lookup->allowed && lookup->call == LOOKUP_ADMIT)
			chase_take_addresses(chase, lookup);
		lookup->address_count = 0;
		return true;
	}
	return false;
}

void chase_cancel_all(struct hosted *hosted)
{
	for (size_t i = hosted->daemon->chases.count; i--;)
		if (hosted->daemon->chases.at[i]->hosted == hosted)
			chase_free(hosted->daemon->chases.at[i]);
}
