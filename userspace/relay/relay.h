/* What the threads of cordon-relay share, and what each knows of its connection. */
#pragma once

#include "relay/message.h"
#include "relay/tls.h"

struct relay {
	struct relay_setup setup;
	struct tls tls;
};

/* The way to the server that is open for a connection. */
struct upstream {
	struct stream *stream;	   /* or NULL */
	const struct proxy *proxy; /* If this is set, the stream ends there and not at the site. */
	struct site site;
	bool is_used; /* A response has come, so the server may close it at any time. */
};

struct connection {
	struct relay *relay;
	struct stream *client;
	uint64_t cgroup;
	bool is_agent;
	uint16_t port; /* This is the port that the client meant, or 0 for the proxy. */
	struct upstream upstream;
	char *block; /* It has STREAM_BLOCK_BYTES, for any one read. */
};
