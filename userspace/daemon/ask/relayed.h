/*
 * Requests about an HTTP request that a relay holds. Each has a request of its own, because two
 * with one method and path may differ in all the rest. No answer becomes a rule.
 */
#pragma once

#include "daemon/ask/requests.h"

/* Returns the id of the request that it has raised, or 0 if the answer is known at once. */
uint64_t requests_ask_relayed(struct requests *requests, struct session *session,
			      const struct relayed *relayed, struct relayed_answer *ret);
/* The relay has stopped waiting for this request. */
void requests_withdraw_relayed(struct requests *requests, uint64_t id);
/* Keeps a "no" or an approval for the session, and ends the other requests that it decides. */
int requests_remember_relayed(struct requests *requests, const struct queue_entry *entry,
			      const struct answer *answer, struct diag *diag);
