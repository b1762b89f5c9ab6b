/* A session's limits on memory and processes, and a record each time that one is met. */
#pragma once

#include "daemon/daemon.h"

#define LIMIT_KINDS 2

struct hosted;

struct limit_watches {
	sd_event_source *sources[LIMIT_KINDS];
	uint64_t seen[LIMIT_KINDS];
	sd_event_source *pause;
};

/* Those of the description. A limit that the machine cannot enforce is an error. */
int limits_apply(struct hosted *hosted, struct diag *diag);
/* Logs from now on. */
void limits_watch(struct hosted *hosted);
/* Logs what is new. */
void limits_report(struct hosted *hosted);
void limits_clear(struct hosted *hosted);
