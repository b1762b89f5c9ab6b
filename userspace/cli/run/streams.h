/* The launcher's hold on the descriptors that it shares with the command. */
#pragma once

#include "cli/run/options.h"

/* Where each standard stream sends SIGIO. The session shares this state with the caller. */
struct run_streams {
	struct run_stream {
		int flags;
		int signal;
		struct f_owner_ex owner;
	} at[STDERR_FILENO + 1];
};

/* Closes all but the standard streams and those of --keep-fd. */
int run_streams_close_others(const struct run_options *options, struct diag *diag);
void run_streams_save(struct run_streams *ret);
/* Lets go of all but standard error and terminals, so that the command alone holds pipes open. */
void run_streams_release(struct run_streams *streams, const struct run_options *options);
void run_streams_restore(const struct run_streams *streams);
