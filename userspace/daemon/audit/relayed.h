/*
 * Logs the HTTP requests that a relay reports. The first of a kind is logged at once, and its
 * repeats are counted. A budget bounds the rest, so that a loop cannot flood the log.
 */
#pragma once

#include "daemon/audit/audit.h"

/* The record names the session that has sent the request, which may be a nested one. */
void relayed_log(struct audit *audit, struct session *session, const struct relayed *relayed);
/* A call that the hook has blocked is no event of the kernel either, and shares the budget. */
void relayed_log_blocked(struct audit *audit, struct session *session,
			 const struct tool_report *report);
/* Logs all counts so far. The next repeat is then logged at once. */
void relayed_flush(struct audit *audit, struct session *session);
void relayed_flush_all(struct audit *audit);
/* The access and the cause, as a record or a request of this session has them. */
void relayed_describe_in(const struct session *session, const struct relayed *relayed,
			 struct access *access, struct cause *cause);
