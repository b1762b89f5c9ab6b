/*
 * The users and groups that one outermost session has been told of, and what may be looked up next.
 *
 * A lookup is a message to the directory server, which may log it or pass it on to another domain.
 * So a name that a session gives is only compared with those that are known, and a session gets a
 * fixed number of lookups by id. Its own user and groups are free, because it does not choose them.
 */
#pragma once

#include "base/timestamp.h"
#include "daemon/accounts/userdb.h"

#define LOOKUPS_PER_SESSION 1024
/* A server that is away looks like one that has no such id, so a miss holds only for this long. */
#define OWN_MISS_USEC (5 * USEC_PER_SEC)
#define MISS_USEC (60 * USEC_PER_SEC)

struct account_attempt {
	struct account_order order;
	uint64_t holds_until;
};

struct known_accounts {
	uid_t uid;
	struct account_list accounts;
	VEC(struct account_attempt) attempts;
	size_t lookups_spent;
};

/* Returns true, and the lookup, if one has to come before the reply. */
bool known_accounts_want(const struct known_accounts *known, const struct userdb_question *question,
			 uint64_t now, struct account_order *ret);
/* Takes over what a lookup has found, and leaves that list empty. */
void known_accounts_add(struct known_accounts *known, const struct account_order *order,
			struct account_list *found, uint64_t now);
void known_accounts_clear(struct known_accounts *known);
