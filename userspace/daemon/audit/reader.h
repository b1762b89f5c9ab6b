/* Reads the ring buffer in short turns, and sweeps while there are repeats to count. */
#pragma once

#include "daemon/audit/audit.h"

/* Events that were queued while no daemon ran come first. */
int audit_start(struct audit *audit, struct diag *diag);
/* Logs the counts that only this daemon can explain. */
void audit_stop(struct audit *audit);

/* Takes every event that is in the ring now. */
void audit_drain(struct audit *audit);
/* Takes the session's events. Returns false if one lies behind an unfinished event. */
bool audit_catch_up(struct audit *audit, const struct session *session);
/* Logs the last counts of a session that has no process left, and then its end. */
void audit_session_end(struct audit *audit, struct session *session);
/* Takes what an agent's hook reports. At the end of a tool call, the result has its refusals. */
struct tool_news audit_report_tool(struct audit *audit, struct session *session,
				   const struct tool_report *report);
