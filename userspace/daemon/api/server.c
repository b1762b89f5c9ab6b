#include "daemon/api/server.h"

#include <sys/param.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/timestamp.h"
#include "daemon/api/methods.h"
#include "daemon/ask/requests.h"
#include "proto/message.h"

/* The user outside and each session have their own count, so a session cannot lock its user out. */
#define CLIENTS_PER_USER 1100
/* A user may have subordinate ids too. This keeps descriptors for sessions, and lets root in. */
#define CLIENTS_IN_ALL 16384
#define CLIENTS_PER_SESSION 16
#define CLIENTS_IN_SESSIONS_PER_USER 1100
#define BUFFERED_PER_USER (4 * (size_t)WIRE_MAX_MESSAGE)
#define SMALL_MESSAGE 4096
#define RULES_MESSAGE (64U << 10)
/* A watcher that falls this far behind is dropped. */
#define WATCHER_BYTES (size_t) WIRE_MAX_MESSAGE
/* For sending a request or taking a reply. A held "log" is answered after half of it. */
#define CLIENT_SECONDS 40
#define ACCEPTS_PER_TURN 256

static void approvers_review(const struct client *client)
{
	vec_foreach(hosted, &client->daemon->sessions)
		if ((*hosted)->kernel.uid == client->peer.credentials.uid)
			desk_review(*hosted);
}

static void client_free(struct client *client)
{
	vec_forget(&client->daemon->clients, client);
	if (client->watching)
		approvers_review(client);
	json_decref(client->deferred);
	sd_event_source_disable_unref(client->io);
	sd_event_source_disable_unref(client->deadline);
	buf_clear(&client->in);
	buf_clear(&client->out);
	request_clear(&client->request);
	free(client);
}

/* With no events, a client is still told of a hang-up. With no seconds it has no deadline. */
static void client_expect(struct client *client, uint32_t events, unsigned int seconds)
{
	sd_event_source_set_io_events(client->io, events);
	sd_event_source_set_time_relative(client->deadline, seconds * USEC_PER_SEC);
	sd_event_source_set_enabled(client->deadline, seconds ? SD_EVENT_ONESHOT : SD_EVENT_OFF);
}

static bool client_shares_quota(const struct client *client, const struct client *other)
{
	return other->peer.credentials.uid == client->peer.credentials.uid &&
	       !other->peer.mark.session == !client->peer.mark.session;
}

static bool client_may_buffer(const struct client *client, size_t more)
{
	vec_foreach(other, &client->daemon->clients)
		if (client_shares_quota(client, *other))
			more += (*other)->in.count + (*other)->out.count;
	return more <= BUFFERED_PER_USER;
}

static void client_queue(struct client *client, json_t *reply)
{
	_cleanup_free_ char *line = json_line(reply);
	size_t length = strlen(line);

	if (length > SMALL_MESSAGE && !client_may_buffer(client, length)) {
		free(line);
		line = xasprintf("{\"error\":%d,\"message\":\"too many replies are unread\"}\n",
				 EDQUOT);
	}
	buf_add_str(&client->out, line);
	client->awaited = NULL;
	client->awaits_log = false;
	json_decref(TAKE_PTR(client->deferred));
	request_clear(&client->request);
	client_expect(client, EPOLLOUT, CLIENT_SECONDS);
}

static void client_refuse(struct client *client, int error, const char *message, const char *fix)
{
	json_auto_t *reply = failure_to_json(
		error, &(struct diag){ .message = (char *)message, .fix = (char *)fix });

	buf_clear(&client->in);
	client->last = true;
	client_queue(client, reply);
}

/* It is freed from the loop, once it is found shut. */
static void watcher_send(struct client *client, const json_t *request)
{
	_cleanup_free_ char *line = json_line(request);

	if (client->out.count > WATCHER_BYTES || !client_may_buffer(client, 0))
		shutdown(sd_event_source_get_io_fd(client->io), SHUT_RDWR);
	else
		buf_add_str(&client->out, line);
	client_expect(client, EPOLLOUT, 0);
}

static void watcher_start(struct client *client)
{
	json_auto_t *pending = desk_list(client->daemon, client->peer.credentials.uid);
	json_t *request;
	size_t i;

	json_array_foreach(pending, i, request)
		watcher_send(client, request);
	approvers_review(client);
}

/* Runs the client's request, again if it was held. */
static void client_call(struct client *client, size_t request_bytes)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	json_auto_t *reply = NULL;
	int r = method_call(client, request_bytes, &reply, &diag);

	if (r < 0)
		reply = failure_to_json(r, &diag);
	if (reply && !client->awaited) {
		client_queue(client, reply);
		if (client->watching)
			watcher_start(client);
	} else if (client->awaited) {
		client->deferred = TAKE_PTR(reply);
		request_clear(&client->request);
		client_expect(client, 0, 0);
	} else if (!client->awaits_log) {
		client->awaits_log = true;
		client_expect(client, 0, CLIENT_SECONDS / 2);
	}
}

/* The quota counts bytes that wait, so the room that a large request needed must not stay. */
static void client_consume(struct client *client, size_t length)
{
	struct buf rest = { 0 };

	if (length < client->in.count)
		buf_add(&rest, client->in.at + length, client->in.count - length);
	buf_clear(&client->in);
	client->in = rest;
}

static void client_serve(struct client *client, size_t searched)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	size_t from = MAX(searched, message_line_start(client->in.at, client->in.count));
	const char *end = from < client->in.count ?
				  memchr(client->in.at + from, '\n', client->in.count - from) :
				  NULL;
	size_t length = end ? (size_t)(end - client->in.at) + 1 : client->in.count;
	int r;

	if (length > WIRE_MAX_MESSAGE ||
	    (length > SMALL_MESSAGE && !client_may_buffer(client, 0))) {
		client_refuse(client, -EMSGSIZE,
			      "the request is too large, or too many are under way",
			      "use fewer rules, or start fewer sessions at once");
		return;
	}
	if (!end)
		return;

	r = request_parse(client->in.at, length, &client->request, &diag);
	client_consume(client, length);
	/* A request that is held stays in memory, outside every quota. */
	if (r == 0 && client->request.method != METHOD_OPEN &&
	    client->request.method != METHOD_VET_MORE &&
	    length > (client->request.rules || client->request.method == METHOD_VET ?
			      RULES_MESSAGE :
			      SMALL_MESSAGE))
		r = diag_set(&diag, -EMSGSIZE, "the request is too large");
	if (r < 0)
		client_refuse(client, r, diag.message, diag.fix);
	else
		client_call(client, length);
}

/* These two return false when the connection is over. */
static bool client_read(struct client *client, int fd)
{
	char block[65536];
	size_t searched = client->in.count;
	ssize_t got = recv(fd, block, sizeof(block), MSG_DONTWAIT);

	if (got <= 0)
		return got < 0 && errno == EAGAIN;
	buf_add(&client->in, block, got);
	client_serve(client, searched);
	return true;
}

static bool client_write(struct client *client, int fd)
{
	ssize_t put = send(fd, client->out.at + client->sent, client->out.count - client->sent,
			   MSG_DONTWAIT | MSG_NOSIGNAL);

	if (put < 0)
		return errno == EAGAIN;
	client->sent += put;
	if (client->sent < client->out.count)
		return true;
	if (client->last)
		return false;
	client->sent = 0;
	buf_clear(&client->out);
	client_expect(client, EPOLLIN, client->watching ? 0 : CLIENT_SECONDS);
	if (!client->watching)
		client_serve(client, 0);
	return true;
}

static int on_client(sd_event_source *source, int fd, uint32_t events, void *context)
{
	struct client *client = context;
	bool open;

	if (client->out.count)
		open = client_write(client, fd);
	else
		open = !client->awaited && !client->awaits_log && !client->watching &&
		       client_read(client, fd);
	if (!open)
		client_free(client);
	return 0;
}

static int on_deadline(sd_event_source *source, uint64_t now, void *context)
{
	struct client *client = context;

	client->request.wait = false;
	if (client->awaits_log)
		client_call(client, 0);
	else
		client_free(client);
	return 0;
}

static bool client_within_quota(const struct client *client)
{
	size_t of_user = 0, of_session = 0;

	if (client->peer.credentials.uid && client->daemon->clients.count >= CLIENTS_IN_ALL)
		return false;
	vec_foreach(other, &client->daemon->clients) {
		of_user += client_shares_quota(client, *other);
		of_session += (*other)->peer.mark.session == client->peer.mark.session;
	}
	if (!client->peer.mark.session)
		return of_user < CLIENTS_PER_USER;
	return of_user < CLIENTS_IN_SESSIONS_PER_USER && of_session < CLIENTS_PER_SESSION;
}

static void client_start(struct daemon *daemon, int accepted, bool control)
{
	static const char busy[] = "{\"error\":122,\"message\":\"you have too many connections to "
				   "cordond\",\"fix\":\"end some cordon commands\"}\n";
	_cleanup_close_ int fd = accepted;
	struct client *client = xcalloc(1, sizeof(*client));

	client->daemon = daemon;
	if (peer_identify(daemon, fd, &client->peer) < 0)
		goto fail;
	if (!client_within_quota(client)) {
		send(fd, busy, strlen(busy), MSG_DONTWAIT | MSG_NOSIGNAL);
		goto fail;
	}
	if (sd_event_add_time_relative(daemon->loop, &client->deadline, CLOCK_MONOTONIC,
				       CLIENT_SECONDS * USEC_PER_SEC, 0, on_deadline, client) < 0 ||
	    sd_event_add_io(daemon->loop, &client->io, fd, EPOLLIN, on_client, client) < 0)
		goto fail;
	sd_event_source_set_io_fd_own(client->io, true);
	(void)TAKE_FD(fd);
	client->privileged = control && !client->peer.mark.session;
	vec_push(&daemon->clients, client);
	return;
fail:
	client_free(client);
}

/* All users share the listener's queue, so it has to move faster than their requests are served. */
static void server_accept(struct daemon *daemon, int listener, bool control)
{
	for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
		int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (fd < 0)
			return;
		client_start(daemon, fd, control);
	}
}

static int on_control(sd_event_source *source, int fd, uint32_t events, void *context)
{
	server_accept(context, fd, true);
	return 0;
}

static int on_session(sd_event_source *source, int fd, uint32_t events, void *context)
{
	server_accept(context, fd, false);
	return 0;
}

static int on_log_grew(sd_event_source *source, void *context)
{
	struct daemon *daemon = context;

	vec_foreach(client, &daemon->clients)
		if ((*client)->awaits_log)
			client_call(*client, 0);
	return 0;
}

void server_settle(struct daemon *daemon, const void *awaited, json_t *reply)
{
	vec_foreach(client, &daemon->clients)
		if ((*client)->awaited == awaited)
			client_queue(*client, reply ?: (*client)->deferred);
}

void server_broadcast(struct daemon *daemon, uid_t uid, const json_t *request)
{
	vec_foreach(entry, &daemon->clients) {
		struct client *client = *entry;

		if (client->watching &&
		    (client->peer.credentials.uid == uid || !client->peer.credentials.uid))
			watcher_send(client, request);
	}
}

bool server_has_approver(const struct daemon *daemon, uid_t uid)
{
	vec_foreach(client, &daemon->clients)
		if ((*client)->watching && (*client)->peer.credentials.uid == uid)
			return true;
	return false;
}

/* The mark comes before the socket has a name, so the kernel never sees it without one. */
static int server_listen(struct daemon *daemon, const char *path, enum socket_role role,
			 sd_event_io_handler_t handler, struct diag *diag)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), r;
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct socket_mark mark = { .role = role };

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	unlink(path);
	if (fd < 0 || bpf_map_update_elem(daemon->maps.socket_marks, &fd, &mark, BPF_ANY) < 0 ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 || chmod(path, 0666) < 0 ||
	    listen(fd, SOMAXCONN) < 0)
		r = -errno;
	else
		r = sd_event_add_io(daemon->loop, NULL, fd, EPOLLIN, handler, daemon);
	return r < 0 ? diag_set_errno(diag, r, "cannot listen on %s", path) : 0;
}

int server_start(struct daemon *daemon, struct diag *diag)
{
	int r = sd_event_add_defer(daemon->loop, &daemon->log_grew, on_log_grew, daemon);

	if (r < 0)
		return diag_set_errno(diag, r, "cannot set up the event loop");
	return server_listen(daemon, SESSION_SOCKET, SOCKET_SESSION, on_session, diag) ?:
		       server_listen(daemon, CONTROL_SOCKET, SOCKET_CONTROL, on_control, diag);
}
