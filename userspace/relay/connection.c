#include "relay/connection.h"

#include "base/timestamp.h"
#include "relay/forward.h"
#include "relay/judge.h"
#include "relay/upstream.h"

/* A client has this long to say what it wants, and to finish a head that it has begun. */
#define OPENING_USEC (60 * USEC_PER_SEC)
#define TUNNEL_OPEN "HTTP/1.1 200 Connection established\r\n\r\n"

static uint64_t opening_deadline(void)
{
	return timestamp_monotonic() + OPENING_USEC;
}

/* Waits for the next request. Without one, it returns false and the connection is to be closed. */
static bool read_request(struct connection *connection, const struct site *site,
			 struct message *request)
{
	_cleanup_free_ char *cause = NULL;
	char first;
	int r = pump_await_client(connection, NO_DEADLINE, &first);

	message_start(request, NULL);
	r = r ?: pump_read_head(connection, connection->client, request, opening_deadline());
	if (r != -EBADMSG)
		return r == 0;
	cause = xasprintf("the request is malformed: %s", request->flaw);
	forward_fail(connection, site, NULL, HTTP_STATUS_BAD_REQUEST, cause);
	return false;
}

static void finish(struct connection *connection, enum outcome outcome)
{
	if (outcome == OUTCOME_TUNNEL) {
		pump_tunnel(connection);
		return;
	}
	upstream_close(&connection->upstream);
	if (outcome == OUTCOME_RESET)
		stream_abort(connection->client);
	else
		stream_wait_closed(connection->client, outcome != OUTCOME_CUT);
}

/* A client whose hello names nobody has dialled an address, also if the host is "localhost". */
static void serve_site(struct connection *connection, const struct site *site, bool is_named)
{
	const char *name =
		!is_named && site_name_is_localhost(site->name) ? "127.0.0.1" : site->name;
	_cleanup_(message_clear) struct message request = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	enum outcome outcome = OUTCOME_NEXT;

	if (site->tls &&
	    tls_accept(&connection->relay->tls, name, &connection->client, &diag) < 0) {
		if (diag.message)
			judge_log_fault(connection, site, NULL, diag.message);
		outcome = OUTCOME_CUT;
	}
	while (outcome == OUTCOME_NEXT)
		outcome = read_request(connection, site, &request) ?
				  forward_to_site(connection, site, &request) :
				  OUTCOME_CLOSE;
	finish(connection, outcome);
}

static void give_up(struct connection *connection, const struct site *site, const char *cause)
{
	judge_log_fault(connection, site, NULL, cause);
	stream_abort(connection->client);
}

static void pass_through(struct connection *connection, const struct site *site)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };

	if (!connection->upstream.stream && upstream_open_passage(connection, site, &diag) < 0)
		give_up(connection, site, diag.message);
	else
		pump_tunnel(connection);
}

/* Finds the host of the first request, and leaves the request to be read. */
static int peek_host(struct connection *connection, struct site *ret)
{
	_cleanup_(message_clear) struct message request = { 0 };
	_cleanup_(buf_clear) struct buf bytes = { 0 };
	struct stream *client = connection->client;
	struct site named = *ret;
	const char *host;
	int r;

	message_start(&request, NULL);
	client->copy = &bytes;
	r = pump_read_head(connection, client, &request, opening_deadline());
	client->copy = NULL;
	/* What followed the head is both in the copy and back in the stream. */
	stream_unread(client, bytes.at, bytes.count - MIN(bytes.count, client->unread.count));
	host = r == 0 ? fields_find(&request.fields, "Host") : NULL;
	if (!host || (*request.target.at != '/' && *request.target.at != '*') ||
	    site_parse(host, strlen(host), &named) < 0)
		return -EPROTO;
	memcpy(ret->name, named.name, sizeof(named.name));
	return 0;
}

/* A client that dials an address puts no name in its hello, so the port must tell which it was. */
static int find_address(const struct relay_setup *setup, struct site *site)
{
	vec_foreach(credential, &setup->credentials) {
		vec_foreach(host, &credential->hosts) {
			if (host->port != site->port || !site_name_is_literal(host->name))
				continue;
			if (*site->name && !site_names_agree(site->name, host->name))
				return -ENOTUNIQ;
			snprintf(site->name, sizeof(site->name), "%s", host->name);
		}
	}
	return *site->name ? 0 : -ENOENT;
}

/* The kernel has redirected a connection for the address of a credential's host. */
static void serve_redirected(struct connection *connection)
{
	struct site site = { .port = connection->port };
	bool is_named;
	char first;
	int r;

	if (pump_await_client(connection, opening_deadline(), &first) < 0)
		return;
	site.tls = first == TLS_HANDSHAKE_RECORD;
	r = site.tls ? tls_peek_name(&connection->relay->tls, connection->client, &site) :
		       peek_host(connection, &site);
	is_named = *site.name;
	if (r == 0 && !is_named)
		r = find_address(&connection->relay->setup, &site);
	if (r == -ENOTUNIQ)
		give_up(connection, &site,
			"several credentials' hosts are addresses with this port, and TLS does not "
			"say which is meant; give them names");
	else if (r < 0)
		give_up(connection, &site,
			"the connection went to the address of a credential's host, and names no "
			"host by TLS or HTTP");
	else if (judge_find_credentials(connection, &site))
		serve_site(connection, &site, is_named);
	else
		pass_through(connection, &site);
}

/* A tunnel to a credential's host is open, or the client has been told so. */
static void serve_tunnel(struct connection *connection, struct site *site)
{
	struct site named = *site;
	char first;
	int r = pump_await_client(connection, opening_deadline(), &first);

	if (r == -ECONNRESET)
		return;
	site->tls = r == 0 && first == TLS_HANDSHAKE_RECORD;
	if (site->tls)
		r = tls_peek_name(&connection->relay->tls, connection->client, &named);
	if (r == 0 && (!*named.name || site_names_agree(named.name, site->name)) &&
	    judge_find_credentials(connection, site))
		serve_site(connection, site, true);
	else
		pass_through(connection, site);
}

/* Returns OUTCOME_NEXT if the proxy has refused, and takes another try. */
static enum outcome serve_connect(struct connection *connection, struct site *site,
				  struct message *request)
{
	const struct relay_setup *setup = &connection->relay->setup;
	struct site plain = *site;
	bool may_end = judge_find_credentials(connection, site);
	enum outcome outcome = OUTCOME_TUNNEL;

	plain.tls = false;
	if (!may_end && judge_find_credentials(connection, &plain)) {
		may_end = true;
		site->tls = false;
	}
	if (may_end && upstream_is_direct(setup, site)) {
		upstream_close(&connection->upstream);
		stream_write(connection->client, TUNNEL_OPEN, strlen(TUNNEL_OPEN));
	} else {
		outcome = forward_to_proxy(connection, site, request);
		if (outcome == OUTCOME_TUNNEL)
			upstream_enter_tunnel(&connection->upstream, site);
	}
	if (outcome == OUTCOME_TUNNEL && may_end)
		serve_tunnel(connection, site);
	else if (outcome != OUTCOME_NEXT)
		finish(connection, outcome);
	return outcome;
}

/*
 * The kernel takes what follows a CONNECT for the inside of its tunnel, and does not learn that the
 * proxy has refused. So only the same CONNECT may come again, as it does with a login.
 */
static void serve_tunnels(struct connection *connection, struct message *request)
{
	_cleanup_free_ char *target = xstrdup(request->target.at);
	struct site site = { .tls = true };

	if (site_parse(target, strlen(target), &site) < 0 || !site.port) {
		finish(connection, forward_fail(connection, &site, request, HTTP_STATUS_BAD_REQUEST,
						"CONNECT needs HOST:PORT"));
		return;
	}
	while (streq(request->method, "CONNECT") && streq(request->target.at, target) &&
	       !request->has_body) {
		if (serve_connect(connection, &site, request) != OUTCOME_NEXT)
			return;
		if (!read_request(connection, &site, request))
			break;
	}
	finish(connection, OUTCOME_CLOSE);
}

/* The client takes the relay for its proxy. */
static void serve_as_proxy(struct connection *connection)
{
	_cleanup_(message_clear) struct message request = { 0 };
	enum outcome outcome = OUTCOME_NEXT;

	while (outcome == OUTCOME_NEXT) {
		struct site site = { 0 };
		size_t length;

		if (!read_request(connection, &site, &request)) {
			outcome = OUTCOME_CLOSE;
		} else if (streq(request.method, "CONNECT")) {
			serve_tunnels(connection, &request);
			return;
		} else if (site_parse_url(request.target.at, &site, &length) < 0) {
			outcome = forward_fail(
				connection, &site, &request, HTTP_STATUS_BAD_REQUEST,
				"a request to a proxy needs a whole http or https URL");
		} else if (judge_find_credentials(connection, &site)) {
			outcome = forward_to_site(connection, &site, &request);
		} else {
			outcome = forward_to_proxy(connection, &site, &request);
		}
	}
	finish(connection, outcome);
}

void connection_serve(struct connection *connection)
{
	connection->block = xreallocarray(NULL, STREAM_BLOCK_BYTES, 1);
	if (connection->port)
		serve_redirected(connection);
	else
		serve_as_proxy(connection);
	stream_free(TAKE_PTR(connection->upstream.stream));
	free(TAKE_PTR(connection->block));
}
