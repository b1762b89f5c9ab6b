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
	const char *event; /* This is a word of --event, for input that names none. */
	const char *id;	   /* The member that has the id of the tool call. */
	const char *reply; /* The path of members under which the text goes, or "text". */
	const char *block; /* The JSON object that makes such a reply stop a call. */
};

/* What a tool call is about to touch. The paths are absolute, and may have links. */
struct hook_files {
	char *directory; /* The agent works in this. */
	struct strv read;
	struct strv written;
};

struct hook_event {
	const char *name; /* It is NULL for an event that is of no interest. */
	struct tool_report report;
	bool only_checks; /* The daemon hears of the call only if it is blocked. */
	struct hook_files files;
};

/* Reads an agent's JSON, which it overwrites. */
int hook_event_parse(const struct hook_dialect *dialect, struct buf *input, struct hook_event *ret,
		     struct diag *diag);
void hook_event_clear(struct hook_event *event);
/* The line that gives a text to the model. Before a call, it also blocks that. */
char *hook_reply(const struct hook_dialect *dialect, const struct hook_event *event,
		 const char *text) _allocates_;

/* The input may also be JSON in a string. Without a directory, that of this process counts. */
void hook_files_find(const char *tool, const json_t *input, const char *directory,
		     struct hook_files *ret);
void hook_files_clear(struct hook_files *files);
/*
 * Whether the call must not run, and then for which access. Without layers, that holds for all
 * outside the agent's directory and TMPDIR.
 */
bool hook_guard(const struct hook_files *files, const struct layers *layers, struct access *ret);

/* Puts refusals into words. With an empty view, there are no remedies. */
char *hook_text(const struct tool_news *news, const struct session_view *view) _allocates_;
