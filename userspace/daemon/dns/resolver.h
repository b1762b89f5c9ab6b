/* Keeps cordon-resolver running. It alone holds its sockets, so lookups fail at once without it. */
#pragma once

#include "daemon/kernel/maps.h"
#include "daemon/loop/loop.h"
#include "proto/lookup.h"

struct resolver_process {
	const struct maps *maps;
	/* This turns a call into its reply. */
	void (*answer)(void *context, struct lookup *lookup);
	void *context;

	int program;
	sd_event_source *calls;
	sd_event_source *child;
	struct timer restart;
	uint64_t started;
	uint64_t pause;
};

int resolver_process_start(struct resolver_process *process, struct diag *diag);
