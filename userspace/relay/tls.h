/* TLS towards the session and towards servers. Each function waits until it is done. */
#pragma once

#include "proto/relay_setup.h"
#include "relay/authority.h"
#include "relay/site.h"
#include "relay/stream.h"

#define TLS_HANDSHAKE_RECORD 0x16

struct tls {
	struct authority authority;
	SSL_CTX *for_hellos;
	SSL_CTX *for_clients;
	SSL_CTX *for_servers;
};

int tls_init(const struct relay_setup *setup, struct tls *ret, struct diag *diag);
/* Finds the name in a ClientHello, or "". It sends nothing, and leaves the hello to be read. */
int tls_peek_name(const struct tls *tls, struct stream *client, struct site *ret);
/*
 * These two put TLS on top of a stream, also if they fail. Without a message in diag, the client
 * has just gone away.
 */
int tls_accept(struct tls *tls, const char *name, struct stream **client, struct diag *diag);
int tls_connect(const struct tls *tls, const char *name, struct stream **server, struct diag *diag);
