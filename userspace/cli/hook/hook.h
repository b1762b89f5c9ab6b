/* The parts of cordon hook that need no daemon. */
#pragma once

#include "base/buf.h"
#include "client/view.h"
#include "proto/call.h"
#include "proto/reply.h"

/* Claude Code passes on 10,000 characters. */
#define HOOK_TEXT_MAX 8000

/* How an agent differs from the usual dialect. Each member may be NULL. */
struct hook_dialect {
	const char *event; /* "start", "end", "prompt" or "stop", for input that names none. */
	const char *id;	   /* The member that has the id of the tool call. */
	const char *reply; /* The path of members under which the text goes, or "text". */
};

struct hook_event {
	const char *name; /* It is NULL for an event that is of no interest. */
	struct tool_report report;
};

/* Reads an agent's JSON, which it overwrites. */
int hook_event_parse(const struct hook_dialect *dialect, struct buf *input, struct hook_event *ret,
		     struct diag *diag);
void hook_event_clear(struct hook_event *event);
/* The line that gives a text to the model. */
char *hook_reply(const struct hook_dialect *dialect, const struct hook_event *event,
		 const char *text) _allocates_;

/* Puts refusals into words. With an empty view, there are no remedies. */
char *hook_text(const struct tool_news *news, const struct session_view *view) _allocates_;
