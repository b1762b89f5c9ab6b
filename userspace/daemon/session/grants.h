/* The lists of what a session has been given and refused. change.h puts them into force. */
#pragma once

#include "daemon/session/session.h"

#define GRANTS_PER_SESSION 2048
#define REFUSED_PER_SESSION 1024

/* What these would count against a quota. */
size_t grant_bytes(const struct policy *rules, const struct strv *lost);
/* Adds copies of the rules, which are not in force yet. A span of 0 lasts for the session. */
void session_add_grants(struct session *session, const struct policy *rules, uint64_t span,
			const struct strv *lost);
/* Marks all grants as in force, and logs the new ones. Returns whether there were any. */
bool session_confirm_grants(struct session *session);
/* Each of these removes some grants, and returns whether there were any. */
bool session_drop_unconfirmed_grants(struct session *session);
bool session_drop_expired_grants(struct session *session, uint64_t now);
/* Removes the grants and approvals that the rules cover, and adds copies of them to out. */
void session_drop_covered_grants(struct session *session, const struct policy *rules,
				 struct grants *out);
/* A guarantee stays lost, whatever is revoked later. */
void session_add_lost(struct session *session, const struct strv *lost);

/* Makes a person's "no" last until a grant covers the rule. */
void session_add_refused(struct session *session, const struct rule *rule, uint64_t digest);
/* Tells the kernel about each "no" again, after the map of answers was emptied. */
void session_publish_refused(const struct session *session);
/*
 * Whether the user has said no to this target, in this session or an enclosing one. Otherwise a
 * nested session could ask again.
 */
bool session_has_refused(const struct session *session, uint64_t digest);

bool session_has_approval(const struct session *session);
/* The first boot time, from this one on, at which a grant expires, or NEVER. */
uint64_t session_next_expiry(const struct session *session, uint64_t from);
/* Counts the bytes of the lists that a state file has filled. */
void session_weigh_grants(struct session *session);
void session_clear_grants(struct session *session);
