/*
 * The tool calls of a session's agent, as its hook reports them, and what each was refused. The
 * kernel knows nothing of them, so a record belongs to every call that is open when it is written.
 */
#pragma once

#include "proto/reply.h"

/* An agent does not report the end of every call, so the oldest gives way. */
#define TOOL_CALLS_MAX 16
#define TOOL_REFUSALS_MAX 5

struct tool_call {
	char *id;
	bool alone;
	struct tool_news news;
};

/* A zeroed one has no calls. */
struct tool_calls {
	VEC(struct tool_call) open; /* The oldest comes first. */
	/* This has all since the hook last ran, for a call whose start was not reported. */
	struct tool_news unnamed;
	bool hooked;
};

/*
 * id may be NULL, as below. A call that runs alone is over when the next one starts, which takes
 * over its refusals.
 */
void tool_calls_start(struct tool_calls *calls, const char *id, bool alone);
/* The caller clears the refusals of the result. */
struct tool_news tool_calls_end(struct tool_calls *calls, const char *id);
void tool_calls_clear(struct tool_calls *calls);

/* Fills an empty label with the open calls. Returns false if there is none. */
bool tool_calls_label(const struct tool_calls *calls, struct tool_label *ret);
/* Keeps a record, if it is one that the model should hear of. */
void tool_calls_note(struct tool_calls *calls, const struct record *record);
