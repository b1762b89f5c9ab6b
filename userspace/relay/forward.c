#include "relay/forward.h"

#include "relay/judge.h"
#include "relay/upstream.h"

#define TRACE_REFUSAL "TRACE would send the request back, with its secret"

static enum outcome answer(struct connection *connection, const struct message *request,
			   enum http_status status, const char *cause)
{
	_cleanup_free_ char *body = xasprintf("cordon: %s\n", cause);
	_cleanup_free_ char *text =
		xasprintf("HTTP/1.1 %u %s\r\nServer: cordon-relay\r\nContent-Type: text/plain\r\n"
			  "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
			  status, http_status_str(status), strlen(body),
			  request && streq(request->method, "HEAD") ? "" : body);

	stream_write(connection->client, text, strlen(text));
	return OUTCOME_CLOSE;
}

enum outcome forward_fail(struct connection *connection, const struct site *site,
			  const struct message *request, enum http_status status, const char *cause)
{
	judge_log_fault(connection, site, request, cause);
	return answer(connection, request, status, cause);
}

/* HTTP/2 or TLS after an upgrade would carry requests and responses that nobody has read. */
static void keep_only_websocket(struct fields *fields)
{
	bool asks = strcasecmp(fields_find(fields, "Upgrade") ?: "", "websocket") == 0;

	fields_remove(fields, "Upgrade");
	fields_remove(fields, "HTTP2-Settings");
	if (asks)
		fields_add(fields, "Upgrade", "websocket");
}

/* A front end removes each field that this one names, and Content-Length must stay. */
static void keep_known_options(struct fields *fields)
{
	static const char *const options[] = { "close", "keep-alive", "upgrade" };
	_cleanup_(buf_clear) struct buf kept = { 0 };

	vec_foreach(field, fields)
		for (size_t i = 0; i < ARRAY_SIZE(options) && field_is(field, "Connection"); i++)
			if (strcasestr(field->value.at, options[i]))
				buf_addf(&kept, "%s%s", kept.count ? ", " : "", options[i]);
	fields_remove(fields, "Connection");
	if (kept.count)
		fields_add(fields, "Connection", kept.at);
}

static enum outcome send_request(struct connection *connection, const struct site *site,
				 struct message *request, const char *target_start,
				 struct swaps *swaps, credential_set carried)
{
	const struct proxy *proxy = connection->upstream.proxy;
	_cleanup_(buf_clear) struct buf head = { 0 }, target = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	bool has_our_login = proxy && swap_in_login(&request->fields, proxy, swaps);
	struct message sent;
	enum outcome outcome;
	unsigned int status;

	keep_only_websocket(&request->fields);
	keep_known_options(&request->fields);
	buf_addf(&target, "%s%s", target_start, request->target.at);
	sent = *request;
	sent.target = target;
	message_write_head(&sent, &head);
	judge_log_sent(connection, site, request, carried);
	stream_write(connection->upstream.stream, head.at, head.count);
	stream_flush(connection->upstream.stream);

	outcome = pump_exchange(connection, request, swaps, &status, &diag);
	if (outcome == OUTCOME_UNANSWERED)
		return forward_fail(connection, site, request, HTTP_STATUS_BAD_GATEWAY,
				    diag.message);
	if (has_our_login && status == HTTP_STATUS_PROXY_AUTHENTICATION_REQUIRED) {
		diag_set(&diag, 0, "the proxy has refused the login in $%s", proxy->variable);
		judge_log_fault(connection, site, request, diag.message);
	}
	return outcome;
}

static bool names_site(const struct site *named, const struct site *site)
{
	return site_names_agree(named->name, site->name) && named->port == site->port;
}

/* Leaves the target in origin form. The host that it and the one Host header name is the site. */
static bool take_origin(const struct site *site, struct message *request, struct site *ret)
{
	size_t hosts = 0, length = 0;

	*ret = *site;
	if (*request->target.at != '/' && !streq(request->target.at, "*")) {
		struct buf target = { 0 };
		const char *rest;

		if (site_parse_url(request->target.at, ret, &length) < 0 ||
		    !names_site(ret, site) || ret->tls != site->tls)
			return false;
		rest = request->target.at + length;
		buf_addf(&target, "%s%s", *rest == '/' ? "" : "/", rest);
		buf_clear(&request->target);
		request->target = target;
	}
	vec_foreach(field, &request->fields)
		if (field_is(field, "Host") &&
		    (hosts++ || site_parse(field->value.at, field->value.count, ret) < 0))
			return false;
	return hosts && names_site(ret, site);
}

enum outcome forward_to_site(struct connection *connection, const struct site *given,
			     struct message *request)
{
	const struct relay_setup *setup = &connection->relay->setup;
	_cleanup_(swaps_clear) struct swaps swaps = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_free_ char *start = NULL;
	credential_set usable = judge_find_credentials(connection, given), carried;
	struct site site;

	if (streq(request->method, "CONNECT") || !take_origin(given, request, &site))
		return forward_fail(
			connection, given, request, HTTP_STATUS_MISDIRECTED_REQUEST,
			"the request does not name the host that its connection is for");
	if (streq(request->method, "TRACE"))
		return forward_fail(connection, &site, request, HTTP_STATUS_FORBIDDEN,
				    TRACE_REFUSAL);
	if (judge_request(connection, &site, request, &carried, &diag) < 0)
		return answer(connection, request, HTTP_STATUS_FORBIDDEN, diag.message);
	if (upstream_open_site(connection, &site, &diag) < 0)
		return forward_fail(connection, &site, request, HTTP_STATUS_BAD_GATEWAY,
				    diag.message);

	/* Only a key whose rules have judged the request goes in, but each is kept from the
	 * response. */
	for (size_t i = 0; i < setup->keys.count; i++)
		if (credential_set_has(usable, i))
			swap_in(credential_set_has(carried, i) ? &request->fields :
								 &(struct fields){ 0 },
				&setup->keys.at[i], setup->credentials.at[i].header, &swaps);
	/* The key could not be found in a compressed response. */
	if (carried && fields_find(&request->fields, "Accept-Encoding")) {
		fields_remove(&request->fields, "Accept-Encoding");
		fields_add(&request->fields, "Accept-Encoding", "identity");
	}
	/* A front end could route by these, to a site that the Host header does not name. */
	fields_remove(&request->fields, "X-Forwarded-Host");
	fields_remove(&request->fields, "X-Host");
	fields_remove(&request->fields, "Forwarded");
	if (connection->upstream.proxy) {
		_cleanup_free_ char *text = site_text(&site);

		start = xasprintf("http://%s", text);
	} else {
		fields_remove(&request->fields, "Proxy-Authorization");
		fields_remove(&request->fields, "Proxy-Connection");
	}
	return send_request(connection, &site, request, start ?: "", &swaps, carried);
}

enum outcome forward_to_proxy(struct connection *connection, const struct site *site,
			      struct message *request)
{
	const struct proxy *proxy = upstream_choose_proxy(&connection->relay->setup, site);
	_cleanup_(swaps_clear) struct swaps swaps = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };

	if (!proxy)
		return forward_fail(connection, site, request, HTTP_STATUS_BAD_GATEWAY,
				    "the session was launched with no proxy");
	if (proxy->login && streq(request->method, "TRACE"))
		return forward_fail(connection, site, request, HTTP_STATUS_FORBIDDEN,
				    TRACE_REFUSAL);
	if (upstream_open_proxy(connection, proxy, &diag) < 0)
		return forward_fail(connection, site, request, HTTP_STATUS_BAD_GATEWAY,
				    diag.message);
	return send_request(connection, site, request, "", &swaps, 0);
}
