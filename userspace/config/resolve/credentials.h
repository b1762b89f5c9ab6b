/* Adds credentials to a plan. Their values are read only by a launch (secrets/source.h). */
#pragma once

#include "config/resolve/resolve.h"

/*
 * Unites what the sources say of each credential, and adds to the own layer the rules that open its
 * hosts and close its source.
 */
int credentials_resolve(struct resolver *resolver, const struct source *const *sources,
			size_t count, struct diag *diag);
/* Opens in the present layer the hosts that one file has given to the plan's credentials. */
int credentials_open_hosts(struct resolver *resolver, const struct source *source,
			   struct diag *diag);

/*
 * Makes the key in a variable a credential for the agent alone, so that the session gets a
 * stand-in. Call it once the plan's layers are complete. Each host is "NAME[:PORT]",
 * "*.NAME[:PORT]" or "ADDRESS[:PORT]", which mean https, or has "https://" or "http://" in front.
 * It opens none of them, and a second call for a variable adds hosts. If the agent exports the key
 * from its settings, give it in exported, and else NULL.
 *
 * Nothing is added if the variable is unset, if the env class removes it, if a person has granted
 * or set it, or if a credential has its name or reads it.
 */
int credentials_add_for_agent(struct plan *plan, const char *variable, const char *exported,
			      const struct strv *hosts, struct diag *diag);
