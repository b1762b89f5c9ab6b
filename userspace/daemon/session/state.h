/* One file in /run for each session, from which the next daemon adopts it. */
#pragma once

#include "daemon/session/session.h"

int state_save(const struct hosted *hosted);
void state_remove(const struct hosted *hosted);
/* Takes over the sessions of an earlier daemon, and kills and removes what cannot be. */
int state_adopt(struct daemon *daemon, struct diag *diag);
