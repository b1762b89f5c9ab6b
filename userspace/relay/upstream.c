#include "relay/upstream.h"

#include "base/timestamp.h"
#include "relay/dial.h"
#include "relay/passage.h"
#include "relay/peer.h"
#include "relay/pump.h"

#define TUNNEL_USEC (60 * USEC_PER_SEC)

/* Some clients tunnel plain HTTP too. */
const struct proxy *upstream_choose_proxy(const struct relay_setup *setup, const struct site *site)
{
	const struct proxy *plain = &setup->proxies[PROXY_FOR_HTTP];
	const struct proxy *secure = &setup->proxies[PROXY_FOR_HTTPS];

	if (plain->variable && (!secure->variable || !site->tls || site->port == HTTP_PORT))
		return plain;
	return secure->variable ? secure : NULL;
}

bool upstream_is_direct(const struct relay_setup *setup, const struct site *site)
{
	return !setup->proxies[site->tls ? PROXY_FOR_HTTPS : PROXY_FOR_HTTP].variable ||
	       credential_name_is_loopback(site->name) || site_is_listed(site, setup->no_proxy);
}

void upstream_close(struct upstream *upstream)
{
	if (upstream->stream)
		stream_end(upstream->stream, true);
	stream_free(upstream->stream);
	*upstream = (struct upstream){ 0 };
}

static int open_socket(struct upstream *upstream, const struct addresses *addresses,
		       const struct site *site, struct diag *diag)
{
	int fd = dial_connect(addresses, site, diag);

	upstream_close(upstream);
	if (fd < 0)
		return fd;
	upstream->stream = stream_new(fd);
	return 0;
}

/* The other end may get a secret. */
static int open_trusted(struct connection *connection, const struct site *site, struct diag *diag)
{
	_cleanup_(addresses_clear) struct addresses addresses = { 0 };
	struct upstream *upstream = &connection->upstream;
	int r = dial_look_up(site->name, &addresses, diag);

	r = r ?: open_socket(upstream, &addresses, site, diag);
	if (r < 0)
		return r;
	return peer_check_server(stream_fd(upstream->stream), connection->relay->setup.cgroup,
				 diag);
}

int upstream_open_proxy(struct connection *connection, const struct proxy *proxy, struct diag *diag)
{
	struct upstream *upstream = &connection->upstream;
	struct site site = { .port = proxy->port };
	int r;

	if (upstream->proxy == proxy)
		return 0;
	snprintf(site.name, sizeof(site.name), "%s", proxy->host);
	r = open_trusted(connection, &site, diag);
	if (r == 0 && proxy->tls)
		r = tls_connect(&connection->relay->tls, proxy->host, &upstream->stream, diag);
	if (r < 0)
		return diag_set(diag, r, "the proxy in $%s: %s", proxy->variable, diag->message);
	upstream->proxy = proxy;
	return 0;
}

void upstream_enter_tunnel(struct upstream *upstream, const struct site *site)
{
	*upstream = (struct upstream){ upstream->stream, .site = *site };
	upstream->site.tls = false;
}

static int open_tunnel(struct connection *connection, const struct proxy *proxy,
		       const struct site *site, struct diag *diag)
{
	_cleanup_(message_clear) struct message message = { .method = "CONNECT",
							    .minor_version = 1 };
	_cleanup_(swaps_clear) struct swaps swaps = { 0 };
	_cleanup_(buf_clear) struct buf head = { 0 };
	_cleanup_free_ char *target = site_text(site);
	struct stream *stream = connection->upstream.stream;

	buf_add_str(&message.target, target);
	fields_add(&message.fields, "Host", target);
	swap_in_login(&message.fields, proxy, &swaps);
	message_write_head(&message, &head);
	stream_write(stream, head.at, head.count);
	message_start(&message, "CONNECT");
	if (pump_read_head(connection, stream, &message, timestamp_monotonic() + TUNNEL_USEC) < 0)
		return diag_set(diag, -EPROTO, "the proxy in $%s did not answer CONNECT",
				proxy->variable);
	if (message.status / 100 != 2)
		return diag_set(diag, -ECONNREFUSED, "the proxy in $%s answered CONNECT with %u %s",
				proxy->variable, message.status, http_status_str(message.status));
	upstream_enter_tunnel(&connection->upstream, site);
	return 0;
}

int upstream_open_site(struct connection *connection, const struct site *site, struct diag *diag)
{
	const struct relay_setup *setup = &connection->relay->setup;
	const struct proxy *proxy = upstream_choose_proxy(setup, site);
	struct upstream *upstream = &connection->upstream;
	bool is_open;
	int r = 0;

	/* The request may have waited for a person, and for longer than the server would. */
	if (upstream->stream && !pump_is_idle(upstream->stream))
		upstream_close(upstream);
	is_open = upstream->stream && streq(upstream->site.name, site->name) &&
		  upstream->site.port == site->port &&
		  (upstream->site.tls == site->tls || (site->tls && !upstream->is_used));
	if (!is_open && upstream_is_direct(setup, site)) {
		r = open_trusted(connection, site, diag);
	} else if (!is_open) {
		r = upstream_open_proxy(connection, proxy, diag);
		if (r < 0 || !site->tls)
			return r;
		r = open_tunnel(connection, proxy, site, diag);
	}
	if (r == 0 && site->tls && !upstream->site.tls)
		r = tls_connect(&connection->relay->tls, site->name, &upstream->stream, diag);
	upstream->site = *site;
	if (r < 0)
		upstream_close(upstream);
	return r;
}

int upstream_open_passage(struct connection *connection, const struct site *site, struct diag *diag)
{
	_cleanup_(addresses_clear) struct addresses addresses = { 0 };
	int r = passage_find_addresses(connection, site, &addresses, diag);

	return r ?: open_socket(&connection->upstream, &addresses, site, diag);
}
