/* The shipped profiles, as other commands list them. */
#pragma once

#include "base/json.h"

/* A new array of the objects that 'cordon profile list --json' prints. */
json_t *profile_list(void);
