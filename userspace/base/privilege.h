/* Giving up root for good. */
#pragma once

#include "base/libc.h"

/* Call it after an exec, not before: only then does it leave the process impossible to trace. */
int privilege_drop(uid_t uid, gid_t gid);
/* The same with the user's groups. The user can then kill the process, but cannot trace it. */
int privilege_become(uid_t uid, gid_t gid);
