/* Keeps each outermost session's managed layers in step with the managed files. */
#pragma once

#include "daemon/managed/files.h"

/* Starts whatever work the state of the files calls for. It may end or abandon sessions. */
void managed_layers_advance(struct managed_files *files);
/* Takes the policy over as the session's latest. A file with no good text keeps its old part. */
void managed_layers_replace(const struct managed_files *files, struct session *session,
			    struct managed_policy *policy, const char *digest);
