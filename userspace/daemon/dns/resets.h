/* Resets the connections that the name check has cut, so that their clients do not wait. */
#pragma once

#include "base/intern.h"
#include "shared/abi.h"

struct resets {
	struct words busy_users;
};

/* Does nothing while another of the user's resets is under way. The kernel asks again. */
void resets_start(struct resets *resets, uid_t uid, const struct cut_event *event);
