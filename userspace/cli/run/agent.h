/* Puts in place what an agent's profile needs, and tells whether a profile is missing. */
#pragma once

#include "config/resolve/plan.h"
#include "model/record.h"

/* Writes the profile's files in tmp. It comes before the session, which may not change them. */
void run_agent_write_files(const struct plan *plan, const char *tmp);
/*
 * An agent runs its hook as 'cordon'. These two put a link to this program first in PATH, in a
 * directory of tmp that the session may not write, so that no command can supply another.
 */
void run_agent_add_hook(struct plan *plan, const char *tmp);
void run_agent_extend_path(const struct plan *plan, const char *tmp, struct strv *environment);
/* The command's name, if it may be an agent that has no shipped profile. Otherwise NULL. */
const char *run_agent_unknown(const struct plan *plan);
/* Whether a refusal is like an agent's without a profile: of a host's name, or of state in home. */
bool run_agent_lacks_profile(const struct plan *plan, const struct access_record *refusal);
