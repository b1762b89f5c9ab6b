/* What a launcher hands to its cordon-relay. It has the session's secrets. */
#pragma once

#include "model/credential.h"

/* The relay reads the setup from its standard input, and gets these two descriptors. */
#define RELAY_LISTENER_FD 3
#define RELAY_LINK_FD 4 /* The relay ends when the launcher closes the other end. */
/* Once the launcher has closed the link, the relay has this long to log what it has queued. */
#define RELAY_END_SECONDS 10

/* With this argument and the hosts' names, it prints a new authority's key and certificate. */
#define RELAY_MAKE_AUTHORITY "authority"

enum proxy_use {
	PROXY_FOR_HTTP,
	PROXY_FOR_HTTPS,
	PROXY_USES,
};

struct proxy {
	char *variable; /* This is where it was named, or NULL if there is no such proxy. */
	char *host;
	uint32_t port;
	bool tls;
	char *login; /* "USER:PASSWORD", or NULL */
};

struct key {
	char *value;
	char *stand_in;
};

struct relay_setup {
	char *session;
	char *cgroup;
	/* Each credential has the key of the same index. */
	struct credentials credentials;
	VEC(struct key) keys;
	char *authority; /* Its key and its certificate are in PEM. It may be NULL. */
	/* Besides the system's, these are the user's certificates in PEM, and SSL_CERT_DIR. */
	char *roots;
	char *root_directories;
	struct proxy proxies[PROXY_USES];
	char *no_proxy;
};

DECLARE_CODEC(proxy)
DECLARE_CODEC(relay_setup)

/* The variable because of which a connection for this port, or 0, goes through the relay. */
const char *relay_setup_blame(const struct relay_setup *setup, uint16_t port);
