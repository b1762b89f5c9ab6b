/* Checks one request, gives it its key or the proxy's login, and has it answered. */
#pragma once

#include "relay/pump.h"

/* For a request to a credential's host, in origin form or in absolute form. */
enum outcome forward_to_site(struct connection *connection, const struct site *site,
			     struct message *request);
/* For a CONNECT, or a request in absolute form, that needs no key. */
enum outcome forward_to_proxy(struct connection *connection, const struct site *site,
			      struct message *request);
/* Logs a fault, and answers with its cause. The request may be NULL. */
enum outcome forward_fail(struct connection *connection, const struct site *site,
			  const struct message *request, enum http_status status,
			  const char *cause);
