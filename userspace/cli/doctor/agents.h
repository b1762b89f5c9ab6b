/* Settings of agents that get in the way of a session. */
#pragma once

#include "base/diag.h"

/* Whether there is one, which finding then describes. */
bool doctor_agents_warn(struct diag *finding);
