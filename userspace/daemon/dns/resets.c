#include "daemon/dns/resets.h"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <sys/wait.h>

#include "base/ipv4.h"
#include "daemon/loop/loop.h"

struct reset {
	struct resets *resets;
	uid_t uid;
};

/* The cookie makes sure that a later connection with the same ports is left alone. */
static int socket_destroy(const struct cut_event *event)
{
	bool is_ipv4 = address_is_ipv4(event->target.address);
	size_t offset = is_ipv4 ? IPV4_OFFSET : 0;
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 request;
	} message = {
		{ sizeof(message), SOCK_DESTROY, .nlmsg_flags = NLM_F_REQUEST },
		{ is_ipv4 ? AF_INET : AF_INET6, IPPROTO_TCP,
		  .id = { htons(event->source.port), htons(event->target.port),
			  .idiag_if = event->interface,
			  .idiag_cookie = { event->cookie, event->cookie >> 32 } } },
	};

	memcpy(message.request.id.idiag_src, event->source.address + offset, 16 - offset);
	memcpy(message.request.id.idiag_dst, event->target.address + offset, 16 - offset);
	return send(socket(AF_NETLINK, SOCK_RAW, NETLINK_SOCK_DIAG), &message, sizeof(message), 0) <
	       0;
}

static int on_end(sd_event_source *source, const siginfo_t *end, void *context)
{
	struct reset *reset = context;
	struct words *users = &reset->resets->busy_users;

	for (size_t i = users->count; i--;)
		if (users->at[i] == reset->uid)
			vec_remove(users, i);
	free(reset);
	sd_event_source_disable_unref(source);
	return 0;
}

/* A reset takes the socket's lock, which its owner can hold for any time. So a child does it. */
void resets_start(struct resets *resets, uid_t uid, const struct cut_event *event)
{
	sd_event_source *source;
	struct reset *reset;
	pid_t pid;
	int r;

	vec_foreach(busy, &resets->busy_users)
		if (*busy == uid)
			return;
	pid = fork();
	if (pid == 0) {
		close_range(0, ~0U, 0);
		_exit(socket_destroy(event));
	}
	reset = xcalloc(1, sizeof(*reset));
	*reset = (struct reset){ resets, uid };
	r = pid < 0 ? -errno : sd_event_add_child(loop_get(), &source, pid, WEXITED, on_end, reset);
	if (r < 0) {
		loop_warn(r, "cannot reset a connection that the name check has cut");
		free(reset);
		return;
	}
	vec_push(&resets->busy_users, uid);
}
