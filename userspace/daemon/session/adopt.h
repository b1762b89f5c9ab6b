/* Takes over the sessions of an earlier daemon. */
#pragma once

#include "daemon/session/session.h"

/* Whatever cannot be adopted is killed and removed. */
int sessions_adopt(struct sessions *sessions, struct diag *diag);
/* Only lists the sessions that have a state file. It ends none, and watches none. */
void sessions_load_saved(struct sessions *sessions);
