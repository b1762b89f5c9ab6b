/* Opens a connection's way to its server. Each function keeps one that is open and will do. */
#pragma once

#include "relay/relay.h"

/* The proxy to which a client's request for the site goes, or NULL if there is none. */
const struct proxy *upstream_choose_proxy(const struct relay_setup *setup, const struct site *site);
/* Whether the relay reaches a credential's host without a proxy. */
bool upstream_is_direct(const struct relay_setup *setup, const struct site *site);

int upstream_open_proxy(struct connection *connection, const struct proxy *proxy,
			struct diag *diag);
/* For a credential's host. It may go through the proxy, and with TLS the server is verified. */
int upstream_open_site(struct connection *connection, const struct site *site, struct diag *diag);
/* For bytes that pass untouched. It uses no proxy, as the client has not. */
int upstream_open_passage(struct connection *connection, const struct site *site,
			  struct diag *diag);
/* Notes that the proxy has made its connection a tunnel to the site. */
void upstream_enter_tunnel(struct upstream *upstream, const struct site *site);
void upstream_close(struct upstream *upstream);
