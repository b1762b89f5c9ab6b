/*
 * Name servers with a scope, such as fe80::1%eth0. Before 1.24, c-ares drops those. So the C
 * library reads them, c-ares is given a substitute address for each, and its socket calls
 * translate.
 */
#pragma once

#include <ares.h>
#include <resolv.h>

struct scopes {
	struct sockaddr_in6 servers[MAXNS]; /* One with no scope is zeroed. */
};

/* Does nothing unless resolv.conf has such a server. The channel borrows scopes. */
void scopes_apply(struct scopes *scopes, ares_channel channel);
