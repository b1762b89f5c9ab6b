/*
 * Reads the key of a credential. A command runs with all of the user's rights, so nothing that a
 * session could have written may decide what it does.
 */
#pragma once

#include "config/resolve/plan.h"

/* Whether a session could have written the file, or any link on the way to it. */
bool source_is_suspect(const struct plan *plan, const char *path);
/* Finds what would stop a launch, without running or reading anything. */
int source_check(const struct plan *plan, size_t index, struct diag *diag);
/* The index is that of one of the plan's credentials. The caller frees ret. */
int source_read(const struct plan *plan, size_t index, char **ret, struct diag *diag);
