/* The daemon's side of host names: it answers the resolver's calls, and follows /etc/hosts. */
#pragma once

#include "daemon/session/session.h"

/* Comes after sessions are adopted. Starts the resolver. */
int names_start(struct daemon *daemon, struct diag *diag);
/* The C library reads /etc/hosts itself and asks nobody, so its entries are admitted in advance. */
void names_admit_local(struct hosted *hosted);
