/* Carries out what a launcher decides about changes and marks (proto/vet_action.h). */
#pragma once

#include "daemon/vet/vetter.h"

int action_run(struct daemon *daemon, const struct ucred *caller, const char *session,
	       const struct vet_action *action, json_t **reply, struct diag *diag);
