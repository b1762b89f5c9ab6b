/* Carries out what a launcher decides about changes and marks (proto/vet_action.h). */
#pragma once

#include <sys/socket.h>

#include "daemon/vet/vetter.h"

/* Moves the launcher's news to ret. */
int action_run(struct vetting *vetting, const struct ucred *caller, const char *id,
	       const struct vet_action *action, struct vet_news *ret, struct diag *diag);
