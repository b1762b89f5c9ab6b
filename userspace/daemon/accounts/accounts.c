#include "daemon/accounts/accounts.h"

#include <sys/socket.h>

#include "daemon/accounts/known.h"
#include "daemon/kernel/listener.h"
#include "proto/wire.h"

#define CLIENTS_PER_SESSION 256
#define CLIENTS_PER_USER 1024
#define CLIENTS_IN_ALL 8192
#define QUESTION_MAX_BYTES 1024

/* Nested sessions share their outermost one's, so that opening more of them gains no lookups. */
struct session_accounts {
	struct accounts *accounts;
	struct session *session;
	struct known_accounts known;
	struct job *job; /* At most one lookup is under way. */
	struct account_order order;
};

struct account_client {
	struct session_accounts *served;
	sd_event_source *io;
	struct buf in; /* A question stays here until it has its reply. */
	struct buf out;
};

static void client_free(struct account_client *client)
{
	vec_forget(&client->served->accounts->clients, client);
	sd_event_source_disable_unref(client->io);
	buf_clear(&client->in);
	buf_clear(&client->out);
	free(client);
}

static void client_advance(struct account_client *client);

static void on_found(void *context, int error, struct buf *output, struct diag *diag)
{
	json_auto_t *json = error ? NULL : json_loadb(output->at, output->count, 0, NULL);
	struct session_accounts *served = context;
	struct accounts *accounts = served->accounts;
	struct account_list found = { 0 };

	served->job = NULL;
	if (!json || codec_decode(&account_list_codec, json, &found) < 0) {
		loop_warn(error, "cannot look up an account for session %s", served->session->id);
		account_list_clear(&found);
	}
	served->session->weight += output->count;
	known_accounts_add(&served->known, &served->order, &found, timestamp_boot());
	for (size_t i = accounts->clients.count; i--;)
		if (accounts->clients.at[i]->served == served)
			client_advance(accounts->clients.at[i]);
}

static void lookup_start(struct session_accounts *served, const struct account_order *order)
{
	json_auto_t *json = codec_encode(&account_order_codec, order);
	struct session *session = served->session;

	served->order = *order;
	served->job = job_start(session->sessions->workers,
				(struct job_order){ { session->uid, LANE_ACCOUNTS },
						    "look-up",
						    &session->launcher.gid,
						    job_input(json_line(json)),
						    on_found,
						    .context = served });
}

/* Returns the events to wait for, or a negative errno. */
static int client_answer(struct account_client *client)
{
	_cleanup_(userdb_question_clear) struct userdb_question question = { 0 };
	struct session_accounts *served = client->served;
	struct account_order order;

	if (client->out.count)
		return EPOLLOUT;
	if (!client->in.count || strlen(client->in.at) == client->in.count)
		return client->in.count < QUESTION_MAX_BYTES ? (int)EPOLLIN : -EMSGSIZE;
	if (userdb_parse(client->in.at, &question) < 0)
		return -EBADMSG;
	if (known_accounts_want(&served->known, &question, timestamp_boot(), &order)) {
		if (!served->job)
			lookup_start(served, &order);
		return 0;
	}
	userdb_reply(&question, &served->known.accounts, served->known.uid, &client->out);
	buf_consume(&client->in, strlen(client->in.at) + 1);
	return EPOLLOUT;
}

/* This may free the client, and no other. */
static void client_advance(struct account_client *client)
{
	int events = client_answer(client);

	if (events < 0 || sd_event_source_set_io_events(client->io, events) < 0)
		client_free(client);
}

static int on_client(sd_event_source *source, int fd, uint32_t events, void *context)
{
	struct account_client *client = context;
	char block[QUESTION_MAX_BYTES];
	ssize_t moved;

	if (events & (EPOLLHUP | EPOLLERR)) {
		moved = 0;
	} else if (client->out.count) {
		moved = send(fd, client->out.at, client->out.count, MSG_DONTWAIT | MSG_NOSIGNAL);
		if (moved > 0)
			buf_consume(&client->out, moved);
	} else {
		moved = recv(fd, block, sizeof(block) - client->in.count, MSG_DONTWAIT);
		if (moved > 0)
			buf_add(&client->in, block, moved);
	}
	if (moved > 0)
		client_advance(client);
	else if (moved == 0 || errno != EAGAIN)
		client_free(client);
	return 0;
}

static struct session_accounts *served_find(const struct accounts *accounts,
					    const struct session *session)
{
	vec_foreach(served, &accounts->served)
		if ((*served)->session == session)
			return *served;
	return NULL;
}

/* Returns the outermost session of whoever has connected, if it may have another connection. */
static struct session *caller_admit(const struct accounts *accounts, int fd)
{
	size_t of_session = 0, of_user = 0;
	struct session *session = NULL;
	struct socket_mark mark;

	if (maps_get_socket_mark(accounts->sessions->maps, fd, &mark) == 0 &&
	    mark.role == SOCKET_ACCEPTED && mark.session)
		session = sessions_find_by_cgroup(accounts->sessions, mark.session);
	if (!session || accounts->clients.count >= CLIENTS_IN_ALL)
		return NULL;
	session = (struct session *)session_outermost(session);
	vec_foreach(client, &accounts->clients) {
		of_session += (*client)->served->session == session;
		of_user += (*client)->served->session->uid == session->uid;
	}
	return of_session < CLIENTS_PER_SESSION && of_user < CLIENTS_PER_USER ? session : NULL;
}

static int on_connection(sd_event_source *source, int listener, uint32_t events, void *context)
{
	_cleanup_close_ int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	struct accounts *accounts = context;
	struct session *session = fd < 0 ? NULL : caller_admit(accounts, fd);
	struct session_accounts *served;
	struct account_client *client;

	if (!session)
		return 0;
	served = served_find(accounts, session);
	if (!served) {
		served = xcalloc(1, sizeof(*served));
		*served = (struct session_accounts){ accounts, session, .known.uid = session->uid };
		vec_push(&accounts->served, served);
	}
	client = xcalloc(1, sizeof(*client));
	client->served = served;
	vec_push(&accounts->clients, client);
	if (loop_watch(&client->io, TAKE_FD(fd), EPOLLIN, on_client, client) < 0)
		client_free(client);
	return 0;
}

void accounts_start(struct accounts *accounts)
{
	int r = listener_open(accounts->sessions->maps, ACCOUNTS_SOCKET, SOCKET_INSIDERS);

	if (r >= 0)
		r = sd_event_add_io(loop_get(), NULL, r, EPOLLIN, on_connection, accounts);
	if (r < 0 && r != -ENOENT)
		loop_warn(r, "cannot listen on " ACCOUNTS_SOCKET
			     ", so only local users have a name in sessions");
}

void accounts_forget(struct accounts *accounts, const struct session *session)
{
	struct session_accounts *served = served_find(accounts, session);

	if (!served)
		return;
	for (size_t i = accounts->clients.count; i--;)
		if (accounts->clients.at[i]->served == served)
			client_free(accounts->clients.at[i]);
	if (served->job)
		job_cancel(served->job);
	known_accounts_clear(&served->known);
	vec_forget(&accounts->served, served);
	free(served);
}
