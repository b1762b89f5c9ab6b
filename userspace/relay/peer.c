#include "relay/peer.h"

#include <fts.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "base/strv.h"

#define LOOPBACK_INDEX 1
/* Between the tree and a session lie the copies of its caller's limits. */
#define LIMITS_PREFIX "limits-"

union address {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

struct found {
	uint8_t state;
	uint64_t cgroup; /* It is 0 for a socket that is not yet made, or is closed. */
};

static void address_put(const union address *address, __be32 *words, __be16 *port)
{
	*port = address->ipv4.sin_port;
	if (address->any.sa_family == AF_INET)
		words[0] = address->ipv4.sin_addr.s_addr;
	else
		memcpy(words, &address->ipv6.sin6_addr, sizeof(struct in6_addr));
}

/* Describes the socket at the other end. */
static int describe_peer(int socket, struct inet_diag_req_v2 *ret)
{
	union address own = { 0 }, peer = { 0 };

	*ret = (struct inet_diag_req_v2){
		.sdiag_protocol = IPPROTO_TCP,
		.id = { .idiag_if = LOOPBACK_INDEX,
			.idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } },
	};
	if (getsockname(socket, &own.any, &(socklen_t){ sizeof(own) }) < 0 ||
	    getpeername(socket, &peer.any, &(socklen_t){ sizeof(peer) }) < 0)
		return -ENOTCONN;
	ret->sdiag_family = own.any.sa_family;
	address_put(&peer, ret->id.idiag_src, &ret->id.idiag_sport);
	address_put(&own, ret->id.idiag_dst, &ret->id.idiag_dport);
	return 0;
}

/* The kernel looks the socket up as it would for a packet, so it may find a listener. */
static int look_up(const struct inet_diag_req_v2 *wanted, struct found *ret)
{
	_cleanup_close_ int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 body;
	} request = { { sizeof(request), SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST },
		      *wanted };
	union {
		struct nlmsghdr header;
		char bytes[1024];
	} reply;
	const struct inet_diag_msg *socket = NLMSG_DATA(&reply.header);
	ssize_t length;

	*ret = (struct found){ 0 };
	/* Only the kernel can send to a socket that is connected to it. */
	if (fd < 0 ||
	    connect(fd, (struct sockaddr *)&(struct sockaddr_nl){ .nl_family = AF_NETLINK },
		    sizeof(struct sockaddr_nl)) < 0 ||
	    send(fd, &request, sizeof(request), 0) < 0)
		return -errno;
	length = recv(fd, &reply, sizeof(reply), 0);
	if (length < 0 || !NLMSG_OK(&reply.header, length))
		return -EPROTO;
	if (reply.header.nlmsg_type == NLMSG_ERROR)
		return ((const struct nlmsgerr *)NLMSG_DATA(&reply.header))->error ?: -EPROTO;

	ret->state = socket->idiag_state;
	length = (ssize_t)reply.header.nlmsg_len - (ssize_t)NLMSG_LENGTH(sizeof(*socket));
	for (struct rtattr *at = (void *)(socket + 1); RTA_OK(at, length);
	     at = RTA_NEXT(at, length))
		if (at->rta_type == INET_DIAG_CGROUP_ID && RTA_PAYLOAD(at) == sizeof(ret->cgroup))
			memcpy(&ret->cgroup, RTA_DATA(at), sizeof(ret->cgroup));
	return 0;
}

/*
 * A cgroup's id is the number of its directory's inode. Returns 1, 0 or a negative errno. With 1 it
 * gives the cgroup's path, if that is wanted.
 */
static int subtree_has(const char *top, uint64_t id, char **path)
{
	FTS *walk = fts_open((char *[]){ (char *)top, NULL },
			     FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	int r = walk ? 0 : -errno;

	for (FTSENT *entry; r == 0 && (entry = fts_read(walk));) {
		if (entry->fts_info == FTS_D)
			r = entry->fts_ino == id;
		else if (entry->fts_errno && (entry->fts_errno != ENOENT || !entry->fts_level))
			r = -entry->fts_errno;
		if (r > 0 && path)
			*path = xstrdup(entry->fts_path);
	}
	if (walk)
		fts_close(walk);
	return r;
}

/* Without tcp_diag, the kernel says of every socket that there is none. This one does exist. */
static bool can_look_up(const struct inet_diag_req_v2 *peer)
{
	struct inet_diag_req_v2 own = *peer;
	struct found found;

	own.id.idiag_src[0] = peer->id.idiag_dst[0];
	own.id.idiag_sport = peer->id.idiag_dport;
	return look_up(&own, &found) == 0;
}

int peer_check_client(int socket, const char *cgroup, uint64_t *ret, struct diag *diag)
{
	struct inet_diag_req_v2 wanted;
	struct found found;
	int r = describe_peer(socket, &wanted);

	if (r < 0)
		return r;
	r = look_up(&wanted, &found);
	if (r == -ENOENT && !can_look_up(&wanted))
		return diag_set(
			diag, r,
			"the kernel cannot say whose a connection is; load its module tcp_diag");
	if (r == -ENOENT || (r == 0 && (found.state == TCP_LISTEN || !found.cgroup)))
		return -ENOTCONN;
	r = r ?: subtree_has(cgroup, found.cgroup, NULL);
	if (r < 0)
		return diag_set_errno(diag, r, "cannot tell whose a connection is");
	if (r == 0)
		return diag_set(diag, -EPERM,
				"a process outside the session tried to use its relay");
	*ret = found.cgroup;
	return 0;
}

/* A session's processes are in its cgroup "run", or below that. */
char *peer_find_session(const char *cgroup, uint64_t id)
{
	_cleanup_free_ char *path = NULL;
	char *run = subtree_has(cgroup, id, &path) > 0 && path ?
			    strstr(path + strlen(cgroup), "/run") :
			    NULL;

	if (!run)
		return NULL;
	*run = '\0';
	return xstrdup(basename(path));
}

static char *find_tree(const char *cgroup)
{
	char *tree = xstrdup(cgroup), *slash = strrchr(tree, '/');

	while (slash) {
		*slash = '\0';
		slash = strrchr(tree, '/');
		if (slash && !startswith(slash + 1, LIMITS_PREFIX))
			break;
	}
	return tree;
}

/* The kernel sends from the very address that is dialled if that is its own, or else loopback. */
static bool is_local(const struct inet_diag_req_v2 *peer)
{
	return memcmp(peer->id.idiag_src, peer->id.idiag_dst, sizeof(peer->id.idiag_src)) == 0 ||
	       (peer->sdiag_family == AF_INET &&
		ntohl(peer->id.idiag_src[0]) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

int peer_check_server(int socket, const char *cgroup, struct diag *diag)
{
	_cleanup_free_ char *tree = find_tree(cgroup);
	struct inet_diag_req_v2 wanted;
	struct found found = { 0 };
	int r = describe_peer(socket, &wanted);

	if (r == 0 && !is_local(&wanted))
		return 0;
	r = r ?: look_up(&wanted, &found);
	/* A server that defers its accept has no socket for this connection yet. */
	if (r == 0 && !found.cgroup) {
		wanted.id.idiag_dport = 0;
		r = look_up(&wanted, &found) < 0 || !found.cgroup ? -ENOTCONN : 0;
	}
	/* The port is forwarded, as into a container, or the server's socket is gone. */
	if (r == -ENOENT)
		return 0;
	r = r ?: subtree_has(tree, found.cgroup, NULL);
	if (r < 0)
		return diag_set_errno(diag, r, "cannot tell who listens there");
	if (r > 0)
		return diag_set(diag, -EPERM,
				"a process in a session listens there, and must not get the key; "
				"start that server outside");
	return 0;
}
