/* The parts of cordon hook that need no daemon. */
#pragma once

#include "base/buf.h"
#include "client/session.h"

/* Claude Code passes on 10,000 characters. */
#define HOOK_TEXT_MAX 8000

/* hook_event.c */

struct hook_event {
	const char *name;
	/* The arguments of "tool" (proto/wire.h), or NULL if the event is of no interest. */
	json_t *report;
};

/* Reads an agent's JSON, which it overwrites. */
int hook_event_parse(struct buf *input, struct hook_event *ret, struct diag *diag);
void hook_event_clear(struct hook_event *event);

/* hook_text.c */

/* Whether a reply to "tool" has something for the model. */
bool hook_has_news(const json_t *reply);
/* That reply in words. Without the session's layers and id, there are no remedies. */
char *hook_text(const json_t *reply, const struct envelope *envelope) _allocates_;
