/* Looks names up, and opens TCP connections. Each function waits until it is done. */
#pragma once

#include <netinet/in.h>

#include "base/diag.h"
#include "relay/site.h"

/* IPv4 addresses are mapped. */
struct addresses VEC_OF(struct in6_addr);

void addresses_clear(struct addresses *addresses);
/* Appends the addresses of a name. */
int dial_look_up(const char *name, struct addresses *out, struct diag *diag);
/*
 * Keeps those to which a connection may be passed through: first any that a credential's host
 * shares, and then the public ones. It drops all that no name may open. Returns whether those
 * that are left are shared.
 */
bool dial_keep_passable(struct addresses *addresses, const struct addresses *shared);
/* Returns a socket that is connected to one of the addresses, which belong to the site. */
int dial_connect(const struct addresses *addresses, const struct site *site, struct diag *diag);
