/* cordon-resolver: answers the DNS queries of sessions. cordond starts it, with its sockets. */
#include <ares.h>
#include <sys/socket.h>

#include "base/privilege.h"
#include "proto/lookup.h"
#include "resolver/transport.h"
#include "resolver/upstream.h"

/* No account has this id, so no process can signal or trace the resolver. */
#define RESOLVER_ID 2147483645

int main(void)
{
	sd_event *loop = NULL;
	sigset_t none;
	int type, r;

	if (getsockopt(RESOLVER_FD_DAEMON, SOL_SOCKET, SO_TYPE, &type,
		       &(socklen_t){ sizeof(type) }) < 0) {
		fputs("cordon-resolver is started by cordond, and has no use alone.\n", stderr);
		return 2;
	}
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);

	r = privilege_drop(RESOLVER_ID, RESOLVER_ID);
	if (r == 0 && ares_library_init(ARES_LIB_INIT_ALL) != ARES_SUCCESS)
		r = -ENOMEM;
	r = r < 0 ? r : sd_event_new(&loop);
	upstream_start(loop);
	/* The daemon never speaks first, so input means that it has gone, and the loop exits. */
	r = r < 0 ? r : sd_event_add_io(loop, NULL, RESOLVER_FD_DAEMON, EPOLLIN, NULL, NULL);
	r = r < 0 ? r : transport_start(loop);
	r = r < 0 ? r : sd_event_loop(loop);
	if (r < 0)
		fprintf(stderr, "cordon-resolver: %s\n", strerror(-r));
	return r < 0;
}
