/*
 * The addresses that each session has looked up. They stay until it ends, whatever their time to
 * live, because clients cache them. Past a bound, the one looked up longest ago goes.
 */
#pragma once

#include "daemon/session/session.h"
#include "table/query.h"

#define ADDRESSES_PER_SESSION 2048
#define PLACEHOLDERS_PER_SESSION 256
#define ADDRESSES_PER_USER 16384

#define NOTES_PER_SESSION 256

/* An address that a name led to and did not open, so that the kernel knows nothing of it. */
struct address_note {
	__u8 address[16];
	char *name;
};

/* The lists are apart, so that refused names evict no real address. The oldest comes first. */
struct session_addresses {
	struct host_keys real;
	struct host_keys placeholders;
	VEC(struct address_note) notes;
};

struct addresses {
	struct session_addresses by_slot[SESSION_SLOTS];
};

/* A name is allowed if each layer that refuses allows it on some port. */
struct name_verdict session_judge_name(const struct session *session, const char *name);

/*
 * 'other' is the name's second spelling, or empty. Returns 1 if the address is new to this name, 0
 * if it is not, or a negative errno.
 */
int addresses_add(struct addresses *addresses, const struct session *session, const __u8 *address,
		  const char *name, const char *other);
/* Remembers the name for addresses_name() alone. */
void addresses_note(struct addresses *addresses, const struct session *session, const __u8 *address,
		    const char *name, const char *other);
/* The full name for which the session last got the address, which the caller frees, or NULL. */
char *addresses_name(const struct addresses *addresses, const struct session *session,
		     const __u8 *address);
/* Gives each adopted session its entries in the map, and removes all others. */
void addresses_adopt(struct addresses *addresses, const struct sessions *sessions);
void addresses_forget(struct addresses *addresses, const struct session *session);
