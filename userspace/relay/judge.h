/* Applies the credentials' rules to requests, and has cordond log what became of them. */
#pragma once

#include "relay/relay.h"

/* A set of the setup's credentials, with one bit for each. */
typedef uint64_t credential_set;

static inline bool credential_set_has(credential_set set, size_t index)
{
	return set >> index & 1;
}

/* The credentials that this connection may use at a site. */
credential_set judge_find_credentials(const struct connection *connection, const struct site *site);
/*
 * Judges a request in origin form by the credentials whose stand-ins it has. One that has none must
 * satisfy any one of those at the site. This waits for a person if it has to. A refusal is logged,
 * and described in diag.
 */
int judge_request(const struct connection *connection, const struct site *site,
		  const struct message *request, credential_set *carried, struct diag *diag);
void judge_log_sent(const struct connection *connection, const struct site *site,
		    const struct message *request, credential_set carried);
/* Logs a failure that no rule has caused. The request may be NULL. */
void judge_log_fault(const struct connection *connection, const struct site *site,
		     const struct message *request, const char *cause);
