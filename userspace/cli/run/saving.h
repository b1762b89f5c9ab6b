/* The service that starts the session's saver when it is first needed, and reports for it. */
#pragma once

#include "cli/run/loop.h"
#include "cli/run/options.h"
#include "proto/reply.h"
#include "undo/saver/saver.h"

struct run_saving {
	struct run_service service;
	const struct run_options *options;
	struct saver_setup setup; /* Its channel is NULL if this launcher does not save. */
	pid_t saver;		  /* 0 until it has been started */
	int link;
	struct undo_summary summary;
};

/* Takes over the descriptors that came with the session, each of which may be -1. */
int run_saving_start(struct run_saving *saving, const struct run_options *options,
		     const struct plan *plan, const struct opened *session, int passed[static 2],
		     struct diag *diag);
/* This comes before the supervisor, to start the saver before a Ctrl-Z stops the launcher. */
void run_saving_serve(struct run_saving *saving, struct run_loop *loop);
/* Whether the kernel would have told of a change to any file, and has told of none. */
bool run_saving_saw_nothing(const struct run_saving *saving);
/* Comes when the session has no process left. */
void run_saving_end(struct run_saving *saving);
void run_saving_print(const struct run_saving *saving);
