/*
 * The tool calls of a session's agent, as its hook reports them, and what each was refused. The
 * kernel knows nothing of them, so a record belongs to every call that is open when it is written.
 */
#pragma once

#include "base/json.h"

/* An agent does not report the end of every call. The oldest gives way. */
#define TOOL_CALLS_MAX 16
#define TOOL_REFUSALS_MAX 5

struct tool_call {
	char *id;
	bool alone;
	json_t *refusals; /* one record for each class and target. May be NULL. */
	json_int_t omitted;
	json_int_t lost;
};

/* A zeroed one has no calls. */
struct tool_calls {
	VEC(struct tool_call *) open; /* oldest first */
	/* All since the hook last ran, for a call whose start was not reported. */
	struct tool_call unnamed;
	bool hooked;
};

/*
 * id may be NULL, as below. A call that runs alone is over when the next one starts, which takes
 * over its refusals.
 */
void tool_calls_start(struct tool_calls *calls, const char *id, bool alone);
/* Returns the reply to "tool" (proto/wire.h). */
json_t *tool_calls_end(struct tool_calls *calls, const char *id);
/* Forgets every call. */
void tool_calls_clear(struct tool_calls *calls);

/* Adds tool_use_id, or with several calls open tool_use_ids. Returns false if none is. */
bool tool_calls_label(const struct tool_calls *calls, json_t *record);
/* Keeps a record that the model should hear of. */
void tool_calls_note(struct tool_calls *calls, json_t *record);
