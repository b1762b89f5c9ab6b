/* What a launch does about credentials and proxies before its command starts. */
#pragma once

#include "cli/run/parent.h"
#include "proto/call.h"
#include "proto/relay_setup.h"

struct relay_plan {
	struct relay_setup setup; /* A nested session has only its credentials. */
	struct strv variables;	  /* These are the stand-ins and the proxy's address. */
	char *roots;		  /* This is the directory of roots.h, or NULL. */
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
int relay_plan_write_files(const struct relay_plan *relay, struct diag *diag);
/* Changes an environment that the plan has filtered. */
void relay_plan_set_variables(const struct relay_plan *relay, const struct plan *plan,
			      struct strv *environment);
void relay_plan_clear(struct relay_plan *relay);
