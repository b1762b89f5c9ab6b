/* The parts of cordon hook that need no daemon. */
#pragma once

#include "base/buf.h"
#include "client/view.h"
#include "proto/call.h"
#include "proto/reply.h"

/* Claude Code passes on 10,000 characters. */
#define HOOK_TEXT_MAX 8000

struct hook_event {
	const char *name; /* It is NULL for an event that is of no interest. */
	struct tool_report report;
};

/* Reads an agent's JSON, which it overwrites. */
int hook_event_parse(struct buf *input, struct hook_event *ret, struct diag *diag);
void hook_event_clear(struct hook_event *event);

/* Puts refusals into words. With an empty view, there are no remedies. */
char *hook_text(const struct tool_news *news, const struct session_view *view) _allocates_;
