/* A session's limits on memory and processes, and a record each time that one is met. */
#pragma once

#include "daemon/session/session.h"

/* Enforces the limits of the description. One that the machine cannot enforce is an error. */
int limits_apply(struct session *session, struct diag *diag);
/* From now on, a limit that is met gets a record. */
void limits_watch(struct session *session);
/* Writes the records that are due. */
void limits_report(struct session *session);
void limits_clear(struct session *session);
