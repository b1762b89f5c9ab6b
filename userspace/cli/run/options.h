/* The command line of cordon run. */
#pragma once

#include "base/intern.h"
#include "config/layers/launch.h"
#include "model/session.h"

/* As in env(1). */
#define EXIT_LAUNCH_FAILED 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

struct run_options {
	struct policy_options policy;
	const char *name;
	const char *user;
	enum ask_mode ask;
	uint64_t ask_timeout; /* or 0 */
	bool acp; /* The editor on the standard streams is asked. The mode is then ASK_AUTO. */
	struct strv acp_allowed;
	bool allow_root;
	bool learn;
	bool quiet;
	bool json;
	struct words kept_fds; /* They are in ascending order, without repeats. */
	/* These are all the words after "run", and the command among them. Both end with NULL. */
	char **arguments;
	char **command;
};
