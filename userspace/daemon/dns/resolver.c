#include "daemon/dns/resolver.h"

#include <netinet/in.h>
#include <sys/wait.h>

#include "base/program.h"
#include "base/timestamp.h"

#define FD_COUNT (RESOLVER_FD_END - RESOLVER_FD_DAEMON)
#define RECEIVE_BUFFER_BYTES (8 << 20)
#define PORT_TRIES 32

/* The pause before a restart doubles while the resolver keeps dying young. */
#define SHORTEST_PAUSE (USEC_PER_SEC / 4)
#define LONGEST_PAUSE (8 * USEC_PER_SEC)

struct descriptors {
	int at[FD_COUNT];
};

static void descriptors_close(struct descriptors *fds)
{
	for (size_t i = 0; i < FD_COUNT; i++)
		closep(&fds->at[i]);
}

/* With a port of 0 the kernel picks one, which is stored there. */
static int socket_bind_loopback(int family, int type, __u32 *port)
{
	_cleanup_close_ int fd = socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	struct sockaddr_in ipv4 = { AF_INET, htons(*port), { htonl(INADDR_LOOPBACK) }, { 0 } };
	struct sockaddr_in6 ipv6 = { AF_INET6, htons(*port), 0, IN6ADDR_LOOPBACK_INIT, 0 };
	struct sockaddr *address = family == AF_INET ? (void *)&ipv4 : (void *)&ipv6;
	socklen_t size = family == AF_INET ? sizeof(ipv4) : sizeof(ipv6);
	int option = type == SOCK_STREAM ? SO_REUSEADDR : SO_RCVBUFFORCE;

	if (fd < 0 ||
	    setsockopt(fd, SOL_SOCKET, option, &(int){ RECEIVE_BUFFER_BYTES }, sizeof(int)) < 0 ||
	    bind(fd, address, size) < 0 || (type == SOCK_STREAM && listen(fd, SOMAXCONN) < 0) ||
	    getsockname(fd, address, &size) < 0)
		return -errno;
	*port = ntohs(family == AF_INET ? ipv4.sin_port : ipv6.sin6_port);
	return TAKE_FD(fd);
}

static int sockets_bind(struct descriptors *fds, __u32 *port)
{
	for (int fd = RESOLVER_FD_UDP4; fd < RESOLVER_FD_END; fd++) {
		bool ipv6 = fd >= RESOLVER_FD_UDP6,
		     udp = fd == RESOLVER_FD_UDP4 || fd == RESOLVER_FD_UDP6;
		int r = socket_bind_loopback(ipv6 ? AF_INET6 : AF_INET,
					     udp ? SOCK_DGRAM : SOCK_STREAM, port);

		if (r < 0 && !(ipv6 && (r == -EAFNOSUPPORT || r == -EADDRNOTAVAIL)))
			return r;
		fds->at[fd - RESOLVER_FD_DAEMON] = r;
	}
	return 0;
}

/* Keeps the port of the last resolver if it can, for the clients that are connected to it. */
static int sockets_publish(const struct maps *maps, struct descriptors *fds)
{
	socklen_t size = sizeof(__u64);
	struct resolver resolver;
	int r = maps_get_resolver(maps, &resolver);

	if (r < 0)
		return r;
	r = sockets_bind(fds, &resolver.port);
	for (int tries = 0; r == -EADDRINUSE && tries < PORT_TRIES; tries++) {
		descriptors_close(fds);
		resolver.port = 0;
		r = sockets_bind(fds, &resolver.port);
	}
	if (r == 0 && getsockopt(fds->at[RESOLVER_FD_UDP4 - RESOLVER_FD_DAEMON], SOL_SOCKET,
				 SO_NETNS_COOKIE, &resolver.network_namespace, &size) < 0)
		r = -errno;
	return r ?: maps_put_resolver(maps, &resolver);
}

static void child_run(int program, struct descriptors *fds)
{
	/* The descriptors move out of the way first, as any of them may sit on another's number. */
	program = fcntl(program, F_DUPFD_CLOEXEC, RESOLVER_FD_END);
	for (size_t i = 0; i < FD_COUNT; i++)
		fds->at[i] = fcntl(fds->at[i], F_DUPFD_CLOEXEC, RESOLVER_FD_END);
	for (int i = 0; i < FD_COUNT; i++)
		if (dup2(fds->at[i], RESOLVER_FD_DAEMON + i) < 0)
			close(RESOLVER_FD_DAEMON + i);
	fexecve(program, (char *[]){ "cordon-resolver", NULL }, (char *[]){ NULL });
	_exit(127);
}

/* The resolver waits for each reply, so one that does not read its socket is broken. */
static int on_call(sd_event_source *source, int fd, uint32_t events, void *context)
{
	struct resolver_process *process = context;
	struct lookup lookup;
	ssize_t got = recv(fd, &lookup, sizeof(lookup), MSG_DONTWAIT);

	if (got < 0 && errno == EAGAIN)
		return 0;
	if (got == sizeof(lookup)) {
		process->answer(process->context, &lookup);
		if (send(fd, &lookup, sizeof(lookup), MSG_DONTWAIT | MSG_NOSIGNAL) ==
		    sizeof(lookup))
			return 0;
	}
	sd_event_source_set_enabled(source, SD_EVENT_OFF);
	sd_event_source_send_child_signal(process->child, SIGKILL, NULL, 0);
	return 0;
}

static void on_restart(void *context);

static void process_retry_later(struct resolver_process *process)
{
	if (timestamp_monotonic() - process->started > LONGEST_PAUSE)
		process->pause = SHORTEST_PAUSE;
	timer_within(&process->restart, process->pause, on_restart, process);
	if (process->pause < LONGEST_PAUSE)
		process->pause *= 2;
}

static int on_death(sd_event_source *source, const siginfo_t *end, void *context)
{
	fprintf(stderr, "cordond: the resolver %s %d, and will be restarted\n",
		end->si_code == CLD_EXITED ? "exited with status" : "was killed by signal",
		end->si_status);
	process_retry_later(context);
	return 0;
}

static int process_spawn(struct resolver_process *process)
{
	_cleanup_(descriptors_close) struct descriptors fds = { { -1, -1, -1, -1, -1 } };
	int pair[2], r;
	pid_t pid;

	process->started = timestamp_monotonic();
	process->calls = sd_event_source_disable_unref(process->calls);
	process->child = sd_event_source_disable_unref(process->child);
	r = sockets_publish(process->maps, &fds);
	if (r < 0)
		return r;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
		return -errno;
	fds.at[0] = pair[1];
	r = loop_watch(&process->calls, pair[0], EPOLLIN, on_call, process);
	if (r < 0)
		return r;

	pid = fork();
	if (pid == 0)
		child_run(process->program, &fds);
	if (pid < 0)
		return -errno;
	return sd_event_add_child(loop_get(), &process->child, pid, WEXITED, on_death, process);
}

static void on_restart(void *context)
{
	int r = process_spawn(context);

	if (r < 0) {
		loop_warn(r, "cannot start the resolver, so sessions cannot look up names");
		process_retry_later(context);
	}
}

int resolver_process_start(struct resolver_process *process, struct diag *diag)
{
	process->pause = SHORTEST_PAUSE;
	process->program = program_open("cordon-resolver", diag);
	if (process->program < 0)
		return process->program;
	/* Loopback may be down early in a boot, so a failure here only leads to a retry. */
	on_restart(process);
	return 0;
}
