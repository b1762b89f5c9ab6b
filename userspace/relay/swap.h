/* Puts keys in the place of their stand-ins in a request, and keeps them out of the response. */
#pragma once

#include "proto/relay_setup.h"
#include "relay/message.h"

/* The forms of each secret that a server has seen, and what the session gets in their place. */
struct swaps {
	VEC(struct key) pairs;
	size_t longest;
};

/* Whether a header for authorization, or this one, has the stand-in, also within Basic. */
bool swap_finds(const struct fields *fields, const struct key *key, const char *header);
/* Replaces the stand-in in those headers. The swaps get the key, whether or not it went in. */
void swap_in(struct fields *fields, const struct key *key, const char *header, struct swaps *swaps);
/* Adds the proxy's login, unless the client has one of its own. Returns whether it did. */
bool swap_in_login(struct fields *fields, const struct proxy *proxy, struct swaps *swaps);

/* Replaces each secret in a text. */
void swap_out(const struct swaps *swaps, struct buf *text);
void swap_out_fields(const struct swaps *swaps, struct fields *fields);
/*
 * Overwrites each secret that is long enough in a part of a body, whose length must stay. Returns
 * how much can go on. The rest could be the start of a secret, and is to come with the next part.
 */
size_t swap_mask(const struct swaps *swaps, size_t shortest, struct buf *part);
void swaps_clear(struct swaps *swaps);
