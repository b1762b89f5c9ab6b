/* One query of a session, from its bytes to those of its reply. */
#pragma once

#include "proto/lookup.h"
#include "resolver/dns.h"

/* Called exactly once for each query, perhaps at once. The reply is NULL if there is none. */
typedef void query_reply_fn(void *context, const struct buf *reply);

/* The session that a client's address belongs to, or 0. */
__u64 query_identify(const struct destination *client);
void query_start(__u64 session, bool udp, const uint8_t *message, size_t length,
		 query_reply_fn *reply, void *context);
