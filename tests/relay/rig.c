/*
 * Takes the place of the kernel, of cordond and of DNS in a build of cordon-relay for tests.
 * Each client is in the session, every name below .test is loopback, and records go to standard
 * output. A request is approved if its path has "yes" in it, is never answered with "wait", and
 * else denied. With "slow", the daemon answers no call about it until SIGUSR1.
 */
#include <dlfcn.h>
#include <netdb.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "client/relayed.h"
#include "relay/peer.h"

static __thread const char *asked_path;

int peer_check_client(int socket, const char *cgroup, uint64_t *ret, struct diag *diag)
{
	*ret = 1;
	return 0;
}

char *peer_find_session(const char *cgroup, uint64_t id)
{
	return NULL;
}

int peer_check_server(int socket, const char *cgroup, struct diag *diag)
{
	return 0;
}

static atomic_bool is_answered;

static void on_answer(int signal)
{
	is_answered = true;
}

int client_record_relayed(const char *session, const struct relayed *relayed, struct diag *diag)
{
	json_auto_t *json = codec_encode(&relayed_codec, relayed);
	_cleanup_free_ char *line = json_line(json);

	if (!relayed_is_valid(relayed))
		abort();
	signal(SIGUSR1, on_answer);
	if (write(STDOUT_FILENO, line, strlen(line)) < 0)
		return -errno;
	while (strstr(relayed->path, "slow") && !is_answered)
		usleep(1000);
	return 0;
}

int client_ask_relayed(struct client_stream *stream, const char *session,
		       const struct relayed *relayed, struct diag *diag)
{
	stream->fd = eventfd(0, EFD_CLOEXEC);
	asked_path = relayed->path;
	if (strstr(asked_path, "slow"))
		client_record_relayed(session, relayed, diag);
	return 0;
}

int client_receive_answer(struct client_stream *stream, struct relayed_answer *ret,
			  struct diag *diag)
{
	*ret = (struct relayed_answer){ strstr(asked_path, "yes"), REASON_DENIED };
	return strstr(asked_path, "wait") ? -EAGAIN : 0;
}

int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
		struct addrinfo **ret)
{
	typeof(getaddrinfo) *real = dlsym(RTLD_NEXT, "getaddrinfo");

	return streq(strrchr(name, '.') ?: "", ".test") ? real("127.0.0.1", service, hints, ret) :
							  EAI_NONAME;
}
