/* What an ask is about: the target, as the layers judge it and as an approval would name it. */
#pragma once

#include "daemon/session/session.h"

struct inquiry {
	json_t *members; /* as in a refusal, and arguments, scopes and grants */
	enum access_class class;
	enum target_kind kind;
	__u16 flags;   /* REFUSAL_* */
	bool nameable; /* by a rule */
	bool saveable;
	uint64_t digest;
	char *text; /* a path, a host name or the name of an abstract socket. May be NULL. */
	struct destination destination;
	struct strv words;
};

/* Whether the event's target is the one that its digest stands for, and so what it would pass. */
bool inquiry_matches_digest(const struct hosted *hosted, const struct ask_event *event);
/* Returns false for an event that is malformed. */
bool inquiry_read(struct hosted *hosted, const struct ask_event *event, struct inquiry *ret);
/* By the tables in force. What it cannot tell stays an ask. */
enum verdict inquiry_verdict(const struct inquiry *inquiry, const struct hosted *hosted);
bool inquiry_offers(const struct inquiry *inquiry, enum scope scope);
/* Adds the approvals for a scope, the target's own first. They have no pattern if it has no name.
 * The directory is one above the target, or NULL for the nearest.
 */
void inquiry_add_rules(const struct inquiry *inquiry, const struct hosted *hosted, enum scope scope,
		       const char *directory, const char *source, struct policy *ret);
void inquiry_clear(struct inquiry *inquiry);
