/* Judges the descriptors that a process brings into a session, by the managed layers alone. */
#pragma once

#include "daemon/audit/audit.h"

/* Records a refused descriptor, and fails. With monitors, it records what they would refuse. */
int descriptors_check(struct audit *audit, struct session *session, pid_t pid, bool monitors,
		      struct diag *diag);
