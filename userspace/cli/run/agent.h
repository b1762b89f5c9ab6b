/* What an agent's profile needs in place before the command starts. Only the child calls it. */
#pragma once

#include "config/resolve/plan.h"

/* Writes the profile's files in tmp. */
void run_agent_write_files(const struct plan *plan, const char *tmp);
/* An agent runs its hook as 'cordon', so PATH must lead to one. */
void run_agent_extend_path(const struct plan *plan, struct strv *environment);
