/*
 * The messages of systemd's User/Group Record Lookup API, in which libnss_systemd asks. Each is one
 * JSON object and a NUL.
 */
#pragma once

#include "base/buf.h"
#include "proto/account.h"

enum userdb_method {
	USERDB_UNKNOWN,
	USERDB_USER,
	USERDB_GROUP,
	USERDB_MEMBERSHIPS,
};

/* With no id and no name, a question asks for a list of everything. */
struct userdb_question {
	enum userdb_method method;
	bool takes_many;
	bool has_id;
	uint32_t id;
	char *user_name; /* Each of these may be NULL. */
	char *group_name;
};

/* Fills a zeroed question. Returns 0, or -EBADMSG for what is no call. */
int userdb_parse(const char *message, struct userdb_question *ret);
void userdb_question_clear(struct userdb_question *question);
/* Returns the account that a question for a user or a group means, or NULL. */
const struct account *userdb_find(const struct userdb_question *question,
				  const struct account_list *accounts);
/* Adds the reply, from these accounts alone. It tells of no memberships but those of this user. */
void userdb_reply(const struct userdb_question *question, const struct account_list *accounts,
		  uid_t uid, struct buf *out);
