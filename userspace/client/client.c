#include "client/client.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/io.h"
#include "base/timestamp.h"
#include "host/machine.h"

#define TIMEOUT_SECONDS 30
/* A method that compiles a policy may have to wait behind those of other sessions. */
#define COMPILE_TIMEOUT_SECONDS 120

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

	strncpy(address.sun_path, path, sizeof(address.sun_path) - 1);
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

/* Returns the length of the first line in the stream's input, with its newline. */
static ssize_t stream_receive_line(struct client_stream *stream)
{
	struct buf *input = &stream->input;
	char *end = input->count ? memchr(input->at, '\n', input->count) : NULL;
	char block[65536];

	while (!end) {
		ssize_t got = io_receive(stream->fd, block, sizeof(block), stream->passed,
					 stream->passed ? IO_MAX_DESCRIPTORS : 0);

		if (got <= 0)
			return got ? -errno : -ECONNRESET;
		buf_add(input, block, got);
		end = memchr(input->at + input->count - got, '\n', got);
		if (!end && input->count > WIRE_MAX_MESSAGE)
			return -EMSGSIZE;
	}
	return end + 1 - input->at;
}

static int stream_receive(struct client_stream *stream, json_t **ret)
{
	ssize_t length = stream_receive_line(stream);

	if (length < 0)
		return (int)length;
	*ret = json_loadb(stream->input.at, length, 0, NULL);
	buf_consume(&stream->input, length);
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
		r = wait_ready(stream->fd, POLLIN, deadline) ?: stream_receive(stream, ret);
	while (r == -EAGAIN);
	return r;
}

static const char *start_advice(void)
{
	if (!machine_runs_systemd())
		return "run 'cordond' as root, or start its service";
	return "run 'sudo cordon setup' or 'sudo systemctl enable --now cordond'; 'journalctl -u cordond' says why it stopped";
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

static bool method_may_compile(enum method method)
{
	return method == METHOD_OPEN || method == METHOD_GRANT || method == METHOD_REVOKE ||
	       method == METHOD_MODE || method == METHOD_ANSWER || method == METHOD_VET_MORE;
}

static uint64_t call_deadline(const struct call *call)
{
	uint64_t seconds =
		method_may_compile(call->method) ? COMPILE_TIMEOUT_SECONDS : TIMEOUT_SECONDS;

	return timestamp_monotonic() + seconds * USEC_PER_SEC;
}

int client_send(struct client_stream *stream, const struct call *call, struct diag *diag)
{
	_cleanup_(buf_clear) struct buf request = { 0 };
	int r;

	call_pack(call, &request);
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
	r = send_all(stream->fd, &request, call_deadline(call));
	return r == 0 || r == -EPIPE || r == -ECONNRESET ? 0 : explain_transport(r, diag);
}

int client_receive_reply(struct client_stream *stream, enum method method, struct reply *reply,
			 struct diag *diag)
{
	json_auto_t *json = NULL;
	int r = stream_receive(stream, &json);

	reply_init(reply, method);
	if (r < 0)
		return r == -EAGAIN ? r : explain_transport(r, diag);
	if (json_object_get(json, "error"))
		return failure_from_json(json, diag);
	return codec_decode(&reply_codec, json, reply) < 0 ? explain_transport(-EPROTO, diag) : 0;
}

static int stream_open(struct client_stream *stream, const struct call *call, json_t **reply,
		       struct diag *diag)
{
	uint64_t deadline = call_deadline(call);
	int r = client_send(stream, call, diag);

	if (r < 0)
		return r;
	r = receive_reply(stream, deadline, reply);
	if (r < 0)
		return explain_transport(r, diag);
	return json_object_get(*reply, "error") ? failure_from_json(*reply, diag) : 0;
}

int client_call_on(struct client_stream *stream, const struct call *call, struct reply *reply,
		   struct diag *diag)
{
	json_auto_t *json = NULL;
	int r = stream_open(stream, call, &json, diag);

	if (!reply)
		return r;
	reply_init(reply, call->method);
	if (r == 0 && codec_decode(&reply_codec, json, reply) < 0)
		return explain_transport(-EPROTO, diag);
	return r;
}

int client_call(const struct call *call, struct reply *reply, struct diag *diag)
{
	_cleanup_(client_stream_close) struct client_stream stream = { .fd = -1 };

	return client_call_on(&stream, call, reply, diag);
}

int client_watch(struct client_stream *stream, const char *session, struct diag *diag)
{
	json_auto_t *reply = NULL;
	int r = stream_open(stream, &(struct call){ METHOD_WATCH, .session = (char *)session },
			    &reply, diag);

	if (r < 0)
		client_stream_close(stream);
	return r;
}

int client_receive_request(struct client_stream *stream, struct request *ret)
{
	json_auto_t *json = NULL;

	return stream_receive(stream, &json) ?: codec_decode(&request_codec, json, ret);
}

/* Passes on the records that the daemon has marked, and returns the rest of the reply, parsed. */
static json_t *take_marked(char *reply, size_t length, client_stored_fn *take, void *context)
{
	char *first = memchr(reply, REPLY_RECORD_MARK, length), *end = memrchr(reply, ']', length);

	if (!first || !end || end < first)
		return json_loadb(reply, length, 0, NULL);
	for (char *mark = first, *next; mark; mark = next) {
		next = memchr(mark + 1, REPLY_RECORD_MARK, end - mark - 1);
		take(mark + 1, (next ? MAX(next - 1, mark + 1) : end) - mark - 1, context);
	}
	memmove(first, end, reply + length - end);
	return json_loadb(reply, length - (end - first), 0, NULL);
}

/* Returns whether there may be more. */
static int read_batch(struct client_stream *stream, const char *session, struct log_call *selection,
		      client_stored_fn *take, void *context, struct diag *diag)
{
	const struct call call = { METHOD_LOG, (char *)session, .log = *selection };
	uint64_t deadline = call_deadline(&call);
	json_auto_t *reply = NULL;
	ssize_t length;
	json_t *stored;
	size_t i;
	int r = client_send(stream, &call, diag);

	if (r < 0)
		return r;
	do
		length = wait_ready(stream->fd, POLLIN, deadline) ?: stream_receive_line(stream);
	while (length == -EAGAIN);
	if (length < 0 || !stream->input.at)
		return explain_transport((int)length, diag);
	/* Whoever takes the records may be slow, and must not hold a connection meanwhile. */
	closep(&stream->fd);
	reply = take_marked(stream->input.at, length, take, context);
	stream->input.count = 0;
	if (json_object_get(reply, "error"))
		return failure_from_json(reply, diag);
	json_array_foreach(json_object_get(reply, "records"), i, stored) {
		_cleanup_free_ char *line = json_line(stored);

		take(line, strlen(line) - 1, context);
	}
	if (codec_decode(&codec_u64, json_object_get(reply, "next"), &selection->after) < 0)
		return explain_transport(-EPROTO, diag);
	return json_is_true(json_object_get(reply, "more"));
}

int client_read_stored(const char *session, struct log_call *selection, client_stored_fn *take,
		       void *context, struct diag *diag)
{
	_cleanup_(client_stream_close) struct client_stream stream = { .fd = -1 };
	int r;

	do
		r = read_batch(&stream, session, selection, take, context, diag);
	while (r > 0);
	return r;
}

struct record_reader {
	client_record_fn *take;
	void *context;
};

static void take_stored(const char *text, size_t length, void *context)
{
	const struct record_reader *reader = context;
	_cleanup_(record_clear) struct record record;
	json_auto_t *stored = json_loadb(text, length, 0, NULL);

	record_from_json(stored, &record);
	reader->take(&record, reader->context);
}

int client_read_log(const char *session, struct log_call *selection, client_record_fn *take,
		    void *context, struct diag *diag)
{
	return client_read_stored(session, selection, take_stored,
				  &(struct record_reader){ take, context }, diag);
}
