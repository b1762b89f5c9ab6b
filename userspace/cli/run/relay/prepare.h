/* What a launch does about credentials and proxies before its command starts. */
#pragma once

#include "cli/run/parent.h"
#include "proto/call.h"
#include "proto/relay_setup.h"

struct relay_plan {
	struct relay_setup setup; /* A nested session has only its credentials. */
	/* These two have NAME=VALUE. */
	struct strv stand_ins;
	struct strv proxy_variables;
	char *roots; /* This is the directory of roots.h, or NULL. */
	int listener;
	uint16_t port; /* It is 0 if this launcher has no relay, and so no listener. */
};

/*
 * Reads the keys, makes the authority and starts to listen, each only if the plan needs it. The
 * caller clears ret, also on failure.
 */
int relay_plan_make(struct plan *plan, const struct run_parent *parent, const char *tmp,
		    struct relay_plan *ret, struct diag *diag);
/* Fills in its part of the call that opens the session. The caller clears the relayed policy. */
void relay_plan_describe(const struct relay_plan *relay, struct call *call);
/* Takes on the proxy and the roots that a managed file sets, and writes the session's roots. */
int relay_plan_finish(struct relay_plan *relay, struct plan *plan,
		      const struct managed_policy *managed, struct diag *diag);
/* Changes an environment that the plan has filtered. */
void relay_plan_set_variables(const struct relay_plan *relay, const struct plan *plan,
			      struct strv *environment);
/* Follows the managed files' settings. The relay has taken those over, and must stay in between. */
void relay_plan_restore_variables(const struct relay_plan *relay, struct strv *environment);
/* Keeps the launcher from reporting as removed what the session has got in another form. */
void relay_plan_unset_replaced(const struct relay_plan *relay);
void relay_plan_clear(struct relay_plan *relay);
