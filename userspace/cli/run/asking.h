/*
 * The service that brings a session's requests to the launcher's terminal. It prompts there unless
 * another front end has them, and then only says that they wait.
 */
#pragma once

#include "cli/run/loop.h"
#include "cli/run/options.h"
#include "cli/prompt/desktop.h"
#include "cli/prompt/dialog.h"
#include "cli/prompt/gathering.h"
#include "cli/prompt/redraw.h"

struct run_asking {
	struct run_service news, keys;
	const struct run_options *options;
	const struct opened *session; /* It is NULL if there is no terminal to ask on. */
	struct client_stream stream;
	struct request_list pending;
	struct gathering gathering; /* The freeze would cut a burst short. */
	struct series series;
	struct terminal terminal;
	struct job job;
	struct dialog dialog; /* It is open while 'keys' takes input. */
	struct redraw redraw;
	struct desktop_note note;
	bool has_been_heard; /* The terminal has replied at some time. */
	bool has_title;
	bool is_piped;
	uint64_t announced; /* This is the id of the latest request that is said to wait. */
};

/* This comes before the command starts, so that its first ask waits. */
void run_asking_start(struct run_asking *asking, const struct run_options *options,
		      const struct opened *session);
/* This comes before the supervisor joins the loop, which keeps signals to itself. */
void run_asking_serve(struct run_asking *asking, struct run_loop *loop);
void run_asking_end(struct run_asking *asking);
