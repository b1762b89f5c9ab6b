/* Users and groups, as cordond asks a worker for them and gets them back. */
#pragma once

#include "base/codec.h"

enum account_kind {
	ACCOUNT_USER,
	ACCOUNT_GROUP,
	ACCOUNT_OWN_GROUPS, /* Only an order has this kind. It asks for all of the user's groups. */
};

/* An order has no room for a name, so no text from a session can reach a directory server. */
struct account_order {
	enum account_kind kind;
	uint32_t id;
};

struct account {
	enum account_kind kind;
	uint32_t id;
	char *name;
	bool is_local; /* /etc/passwd or /etc/group has this id. */

	uint32_t gid; /* A user has these four. */
	char *real_name;
	char *home;
	char *shell;

	bool has_user; /* The worker's user is a member of this group. */
};

struct account_list VEC_OF(struct account);

extern const struct codec account_order_codec;
DECLARE_CODEC(account_list)
