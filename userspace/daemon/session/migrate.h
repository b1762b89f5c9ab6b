/* What the daemon of release 0.1.0 has saved, in today's form. */
#pragma once

#include "base/json.h"

/* Each changes a file's JSON in place, if it is of that release. */
void migrate_state(json_t *state);
void migrate_require(json_t *saved);
