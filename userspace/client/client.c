#include "client/client.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/timestamp.h"
#include "host/machine.h"
#include "proto/call.h"
#include "proto/message.h"
#include "proto/wire.h"

#define TIMEOUT_SECONDS 30
/* For the methods that may compile a policy, perhaps behind those of other sessions. */
#define COMPILE_TIMEOUT_SECONDS 120

static const char *const compiling_methods[] = { "open", "grant",  "revoke",
						 "mode", "answer", "vet-more" };
static bool control_refused;

bool client_in_session(void)
{
	const char *session = getenv("CORDON_SESSION");

	return control_refused || (session && *session);
}

void client_assume_session(void)
{
	control_refused = true;
}

static int connect_to(const char *path)
{
	_cleanup_close_ int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	/* This bounds connect(), which waits while the listener's queue is full. */
	struct timeval timeout = { .tv_sec = TIMEOUT_SECONDS };

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) < 0 ||
	    TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, sizeof(address))) < 0)
		return errno == EAGAIN ? -ETIMEDOUT : -errno;
	return TAKE_FD(fd);
}

static int connect_to_daemon(void)
{
	int fd;

	if (client_in_session())
		return connect_to(SESSION_SOCKET);

	fd = connect_to(CONTROL_SOCKET);
	if (fd != -EACCES)
		return fd;
	fd = connect_to(SESSION_SOCKET);
	control_refused = fd >= 0;
	return fd;
}

static int check_peer(int fd, struct diag *diag)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
		return diag_set_errno(diag, -errno, "cannot identify cordond");
	if (peer.uid == 0)
		return 0;
	diag_set(diag, -EPERM, "the socket in " RUN_DIRECTORY " is served by uid %u, not by root",
		 peer.uid);
	return diag_fix(diag, -EPERM,
			"run cordon outside any user namespace, and check that root owns %s",
			RUN_DIRECTORY);
}

static int wait_ready(int fd, short events, uint64_t deadline)
{
	for (;;) {
		struct pollfd watch = { .fd = fd, .events = events };
		uint64_t now = timestamp_monotonic();
		int ready = poll(&watch, 1, now < deadline ? (int)((deadline - now) / 1000) : 0);

		if (ready >= 0)
			return ready ? 0 : -ETIMEDOUT;
		if (errno != EINTR)
			return -errno;
	}
}

static int send_all(int fd, const struct buf *request, uint64_t deadline)
{
	const char *line = request->at;

	for (size_t left = request->count; left;) {
		int r = wait_ready(fd, POLLOUT, deadline);
		ssize_t sent;

		if (r < 0)
			return r;
		sent = send(fd, line, left, MSG_DONTWAIT | MSG_NOSIGNAL);
		if (sent < 0 && errno != EAGAIN)
			return -errno;
		if (sent > 0) {
			line += sent;
			left -= sent;
		}
	}
	return 0;
}

int client_stream_receive(struct client_stream *stream, json_t **ret)
{
	struct buf *input = &stream->input;
	char *end = input->count ? memchr(input->at, '\n', input->count) : NULL;
	char block[65536];

	while (!end) {
		ssize_t got = recv(stream->fd, block, sizeof(block), MSG_DONTWAIT);

		if (got <= 0)
			return got ? -errno : -ECONNRESET;
		buf_add(input, block, got);
		end = memchr(input->at + input->count - got, '\n', got);
		if (!end && input->count > WIRE_MAX_MESSAGE)
			return -EMSGSIZE;
	}
	*ret = json_loadb(input->at, end - input->at, 0, NULL);
	buf_consume(input, end + 1 - input->at);
	return json_is_object(*ret) ? 0 : -EPROTO;
}

void client_stream_close(struct client_stream *stream)
{
	closep(&stream->fd);
	buf_clear(&stream->input);
}

static int receive_reply(struct client_stream *stream, uint64_t deadline, json_t **ret)
{
	int r;

	do
		r = wait_ready(stream->fd, POLLIN, deadline) ?: client_stream_receive(stream, ret);
	while (r == -EAGAIN);
	return r;
}

static const char *start_advice(void)
{
	return machine_runs_systemd() ?
		       "run 'sudo systemctl enable --now cordond'; 'journalctl -u cordond' says why it stopped" :
		       "run 'cordond' as root, or start its service";
}

static bool explain_failed_start(struct diag *diag)
{
	json_auto_t *failure = json_load_file(START_FAILURE, 0, NULL);
	_cleanup_(diag_clear) struct diag reason = { 0 };

	if (!failure)
		return false;
	failure_from_json(failure, &reason);
	diag_set(diag, 0, "cordond did not start: %s", reason.message);
	diag_fix(diag, 0, "%s", reason.fix ?: start_advice());
	return true;
}

static int explain_transport(int error, struct diag *diag)
{
	switch (error) {
	case -ENOENT:
	case -ECONNREFUSED:
		/* Starting the daemon is no fix where it would refuse to start. */
		if (machine_check(diag) < 0 || explain_failed_start(diag))
			return -ENOTCONN;
		diag_set(diag, error, "cordond is not running: %s",
			 error == -ENOENT ? "it has no socket in " RUN_DIRECTORY :
					    "nothing listens on its socket in " RUN_DIRECTORY);
		return diag_fix(diag, -ENOTCONN, "%s", start_advice());
	case -ECONNRESET:
		diag_set(diag, error, "cordond closed the connection without an answer");
		return diag_fix(diag, -ENOTCONN, "try again; if it has stopped, %s",
				start_advice());
	case -ETIMEDOUT:
		diag_set(diag, error, "cordond does not answer");
		return diag_fix(diag, error, "%s; sessions stay confined meanwhile",
				machine_restart_advice());
	default:
		return diag_set_errno(diag, error, "cannot talk to cordond in " RUN_DIRECTORY);
	}
}

static struct buf request_pack(const char *method, json_t *arguments, const struct buf *attached)
{
	json_auto_t *request = json_pack("{s:i, s:s}", "v", WIRE_VERSION, "method", method);
	struct buf packed = { 0 };

	if (arguments)
		json_object_update_new(request, arguments);
	message_write(attached, request, &packed);
	return packed;
}

static int stream_open(struct client_stream *stream, const char *method, json_t *arguments,
		       const struct buf *attached, json_t **reply, struct diag *diag)
{
	bool compiles = name_index(compiling_methods, method) >= 0;
	uint64_t seconds = compiles ? COMPILE_TIMEOUT_SECONDS : TIMEOUT_SECONDS;
	uint64_t deadline = timestamp_monotonic() + seconds * USEC_PER_SEC;
	_cleanup_(buf_clear) struct buf request = request_pack(method, arguments, attached);
	int r;

	if (request.count > WIRE_MAX_MESSAGE) {
		diag_set(diag, -E2BIG, "the request is larger than the %u MiB that cordond accepts",
			 WIRE_MAX_MESSAGE >> 20);
		return diag_fix(diag, -E2BIG, "use fewer rules or a shorter command");
	}

	r = connect_to_daemon();
	if (r < 0)
		return explain_transport(r, diag);
	stream->fd = r;
	r = check_peer(stream->fd, diag);
	if (r < 0)
		return r;

	/* A daemon that hangs up on a request may have said why first. */
	r = send_all(stream->fd, &request, deadline);
	if (r == 0 || r == -EPIPE || r == -ECONNRESET)
		r = receive_reply(stream, deadline, reply);
	if (r < 0)
		return explain_transport(r, diag);
	return json_object_get(*reply, "error") ? failure_from_json(*reply, diag) : 0;
}

int client_stream_open(struct client_stream *stream, const char *method, json_t *arguments,
		       json_t **reply, struct diag *diag)
{
	return stream_open(stream, method, arguments, NULL, reply, diag);
}

int client_call(const char *method, json_t *arguments, json_t **reply, struct diag *diag)
{
	return client_call_with(method, arguments, NULL, reply, diag);
}

int client_call_with(const char *method, json_t *arguments, const struct buf *attached,
		     json_t **reply, struct diag *diag)
{
	_cleanup_(client_stream_close) struct client_stream stream = { .fd = -1 };
	json_auto_t *answer = NULL;
	int r = stream_open(&stream, method, arguments, attached, &answer, diag);

	if (r == 0 && reply)
		*reply = TAKE_PTR(answer);
	return r;
}

int client_read_log(json_t *arguments, client_record_fn *function, void *context, struct diag *diag)
{
	for (;;) {
		json_auto_t *reply = NULL;
		json_t *record;
		size_t i;
		int r;

		r = client_call("log", json_incref(arguments), &reply, diag);
		if (r < 0)
			return r;
		json_array_foreach(json_object_get(reply, "records"), i, record)
			function(record, context);
		if (json_object_set(arguments, "after", json_object_get(reply, "next")) < 0)
			return explain_transport(-EPROTO, diag);
		if (!json_is_true(json_object_get(reply, "more")))
			return 0;
	}
}
