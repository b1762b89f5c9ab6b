/* Opens a session and ends it, with the daemon or without. */
#pragma once

#include "cli/run/options.h"
#include "model/managed.h"

struct run_session {
	char *id;
	char *cgroup;
	char *tmp;
	bool nested;
	bool vets;    /* This launcher vets for the session, and for those nested in it. */
	uint64_t seq; /* This is that of the session-start record. */
	struct managed_policy managed;
};

int run_session_open(const struct run_options *options, const struct plan *plan, const char *tmp,
		     struct run_session *ret, struct diag *diag);
/* Kills what is left. If it fails, it has done so without the daemon, as far as it could. */
int run_session_end(const struct run_session *session, struct diag *diag);
void run_session_clear(struct run_session *session);
