/* Keeps every session that has a terminal from using it. */
#pragma once

#include "client/client.h"

struct frozen {
	struct client_stream stream;
	char *cgroup;
};

struct freezer VEC_OF(struct frozen);

/* Adds those that it lacks. Fails with -EBUSY while another prompt, or an undo, has one frozen. */
int freezer_extend(struct freezer *freezer, unsigned int terminal, struct diag *diag);
/*
 * The processor time that those sessions have used. It grows if one acts although it is frozen, as
 * by work that it has queued with io_uring.
 */
uint64_t freezer_usage(const struct freezer *freezer);
void freezer_stop(struct freezer *freezer);

uint64_t cgroup_usage(const char *cgroup);
