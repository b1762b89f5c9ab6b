/* What an agent's hook tells the daemon, and what that adds to records. It changes no verdict. */
#pragma once

#include "daemon/session/session.h"

/* Serves "tool" for the caller's session, and returns the reply. */
json_t *tool_report(struct hosted *hosted, const struct request *request);
/* Adds the open calls of the session, or else of the nearest enclosing one that has some. A label
 * stays. */
void tool_label(const struct hosted *hosted, json_t *members);
/* For each record on its way to the log. Labels what a call may have caused, and keeps refusals. */
void tool_observe(struct hosted *hosted, json_t *record);
